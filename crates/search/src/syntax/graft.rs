//! Puts the units that have been learnt into other witnesses.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::explorer::Explorer;
use super::text::{are_alike, brackets, replaced};
use super::witness::{Unit, Witness};
use crate::chances::Chances;
use crate::shape::Shape;

/// A longer unit goes only at seams and brackets.
const SHORT_UNIT: usize = 3;
/// What may have to stand before one more unit, besides the byte that did in its own witness.
const SEPARATORS: [u8; 5] = *b"\0\n ,;";
const MOST_COPIES: usize = 4;
/// Buffers mostly grow at powers of two, so the counts lie beside those, up to this one.
const GREATEST_POWER: u32 = 8;
const TRIALS_PER_COPY: usize = 12;
const FIRST_CHANCES: u32 = 2;

/// Where a piece of syntax may begin or end.
fn joints(stock: &[u8], seams: &[usize]) -> BTreeSet<usize> {
    let (pairs, open) = brackets(stock);
    let ends = pairs.iter().flat_map(|[open, close]| [*open, close + 1]);
    let inside = open.iter().flat_map(|at| [*at, at + 1]);
    seams
        .iter()
        .copied()
        .chain(inside)
        .chain(ends)
        .chain([0, stock.len()])
        .collect()
}

/// Puts each unit into a stock, and its host before that, so that what one defines, the other may use.
/// Also moves the stock's tails to where the units have stood.
pub(super) fn graft(explorer: &mut Explorer, stock: &[u8], seams: &[usize], units: &[Unit]) {
    let (joints, mut contexts) = (joints(stock, seams), BTreeSet::new());
    let grafts = units
        .iter()
        .rev()
        .filter(|unit| are_alike(&unit.host, stock))
        .flat_map(|unit| {
            let places = (0..=stock.len())
                .filter(|at| unit.bytes.len() <= SHORT_UNIT || joints.contains(at));
            let inside = places.map(|at| replaced(stock, at..at, &unit.bytes));
            let context = &unit.host[..unit.place.start];
            let is_new = contexts.insert(context);
            let moved = joints
                .iter()
                .filter(move |_| is_new)
                .map(move |at| [context, &stock[*at..]].concat());
            inside.chain(moved).chain([[&unit.host, stock].concat()])
        });
    explorer.run_all(grafts);
}

/// A witness with gaps, in each of which a copy of a unit has its effect and spoils nothing.
struct Template {
    text: Vec<u8>,
    /// The last first.
    gaps: Vec<usize>,
}

impl Template {
    fn filled(&self, mut filling: impl FnMut() -> Vec<u8>) -> Vec<u8> {
        self.gaps.iter().fold(self.text.clone(), |text, at| {
            replaced(&text, *at..*at, &filling())
        })
    }

    fn of(explorer: &mut Explorer, (base, seams): (&Witness, &[usize]), unit: &Unit) -> Self {
        let mut template = Self {
            text: base.bytes.clone(),
            gaps: Vec::new(),
        };
        explorer.run(&base.bytes);
        let (mut effects, end) = (explorer.progress.counts[unit.edge], explorer.stage_end());
        let mut gains = |template: &Self| {
            let has_gained = explorer.spent < end
                && explorer.keeps(&template.filled(|| unit.bytes.clone()), &base.edges)
                && explorer.progress.counts[unit.edge] > effects;
            effects += u32::from(has_gained);
            has_gained
        };
        let own = unit.host[..unit.place.start].last().copied();
        let mut appended = own.into_iter().chain(SEPARATORS).map(|separator| Self {
            text: [&base.bytes[..], &[separator]].concat(),
            gaps: vec![base.bytes.len() + 1],
        });
        template = appended.find(&mut gains).unwrap_or(template);
        for at in joints(&base.bytes, seams).into_iter().rev() {
            template.gaps.push(at);
            if !gains(&template) {
                template.gaps.pop();
            }
        }
        template.gaps.truncate(MOST_COPIES);
        template
    }
}

/// Stretches several copies of a unit, each by a count of its own. Copies that different callers deal with
/// may share what was sized for one of them.
pub(super) struct Compositions {
    /// For a unit's edge and the depths of the stack at its copies, how often there was a chance at that.
    chances: Chances<(usize, Vec<u64>)>,
}

impl Compositions {
    pub fn new() -> Self {
        Self {
            chances: Chances::new(FIRST_CHANCES),
        }
    }

    pub fn try_one(
        &mut self,
        explorer: &mut Explorer,
        (base, seams): (&Witness, &[usize]),
        unit: &Unit,
        random: &mut Rng,
    ) {
        let (template, bytes) = (Template::of(explorer, (base, seams), unit), &unit.bytes);
        let stretch = match unit.nest.filter(|_| random.u8(..4) > 0) {
            _ if template.gaps.is_empty() => return,
            Some([open, close]) => Shape::of(bytes, open..open + 1, close..close + 1),
            None if random.bool() => Shape::of(bytes, 0..bytes.len(), bytes.len()..bytes.len()),
            None => Shape::random(bytes, random),
        };
        explorer.progress.watched = Some((unit.edge, Vec::new()));
        let is_sound = explorer.keeps(&template.filled(|| stretch.repeated(2)), &base.edges);
        let Some(mut watched) = explorer
            .progress
            .watched
            .take()
            .filter(|it| is_sound && it.1.len() >= template.gaps.len())
        else {
            return;
        };
        watched.1.dedup();
        let trials = 1 + TRIALS_PER_COPY * watched.1.len().min(MOST_COPIES);
        if self.chances.is_due(watched) {
            tracing::debug!(
                trials,
                "stretches {}",
                template.filled(|| stretch.repeated(2)).escape_ascii()
            );
            let mut copy =
                || stretch.repeated((1 << random.u32(4..=GREATEST_POWER)) + random.usize(..=2));
            explorer.run_all((0..trials).map(|_| template.filled(&mut copy)));
        }
    }
}
