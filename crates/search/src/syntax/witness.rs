//! The shortest and plainest input for some edges, and the unit at its end.

use std::collections::HashSet;
use std::ops::Range;

use super::explorer::{Discovery, Explorer};
use super::text::{brackets, closers, replaced};
use crate::shape::Shape;

/// Pieces up to this length are cut out at every place.
const SHORT_CUT: usize = 4;
/// Of those between two seams.
const MOST_CUTS: usize = 16;
const LONGEST_PREFIX: usize = 128;
const LONGEST_UNIT: usize = 48;

pub(super) struct Witness {
    pub bytes: Vec<u8>,
    /// Those that it was the first to take, each with how often it does.
    pub edges: Vec<usize>,
    counts: Vec<u32>,
    /// How many edges it takes in all.
    pub breadth: usize,
    pub stack: u64,
    /// The instructions that it and its mutants have taken.
    pub spent: u64,
    /// By the code to which its edges' branches may yet lead.
    pub worth: u64,
    /// How many of the units have been grafted into it.
    pub grafted: usize,
}

/// A piece of syntax that may stand twice in a row.
#[derive(Clone)]
pub(super) struct Unit {
    pub bytes: Vec<u8>,
    /// Where it began in its witness.
    pub place: Range<usize>,
    /// Its whole witness, with the brackets closed.
    pub host: Vec<u8>,
    /// A pair of its brackets that may be doubled.
    pub nest: Option<[usize; 2]>,
    /// Each copy takes this once more.
    pub edge: usize,
}

/// Where it makes no difference, a byte becomes the plainest of its kind. So two witnesses agree in their
/// names, and can be spliced.
fn plain(byte: u8) -> u8 {
    match byte {
        b'0'..=b'9' => b'0',
        _ if byte.is_ascii_whitespace() => b' ',
        _ => b'a',
    }
}

/// What has been done for the earlier witnesses, and need not be done again.
#[derive(Default)]
pub(super) struct Studied {
    /// All that a witness has begun with.
    prefixes: HashSet<Vec<u8>>,
    whole: HashSet<Vec<u8>>,
}

impl Studied {
    /// The places in an input at which an earlier witness has ended, so that a piece of syntax may too.
    pub fn seams(&self, input: &[u8]) -> Vec<usize> {
        let lengths =
            (0..=input.len().min(LONGEST_PREFIX)).filter(|it| self.whole.contains(&input[..*it]));
        lengths.collect()
    }

    /// How much of an input is as short and as plain as it can be.
    fn settled(&self, input: &[u8]) -> usize {
        let lengths = 1..=input.len().min(LONGEST_PREFIX);
        lengths
            .take_while(|it| self.prefixes.contains(&input[..*it]))
            .count()
            .saturating_sub(1)
    }

    fn add(&mut self, witness: &[u8]) {
        let lengths = 1..=witness.len().min(LONGEST_PREFIX);
        self.prefixes
            .extend(lengths.map(|it| witness[..it].to_vec()));
        self.whole.insert(witness.to_vec());
    }
}

fn shortened(
    explorer: &mut Explorer,
    studied: &Studied,
    (mut input, edges): (Vec<u8>, &[usize]),
) -> Vec<u8> {
    let (end, mut length) = (explorer.stage_end(), input.len().div_ceil(2));
    while length > 0 {
        let (mut until, step) = (input.len(), if length > SHORT_CUT { length } else { 1 });
        let least = length.max(if length > SHORT_CUT {
            0
        } else {
            studied.settled(&input)
        });
        while until >= least && explorer.spent < end {
            let shorter = replaced(&input, until - length..until, &[]);
            match explorer.keeps(&shorter, edges) {
                true => (input, until) = (shorter, until - length),
                false => until -= step,
            }
        }
        length = if length > SHORT_CUT {
            length.div_ceil(2)
        } else {
            length - 1
        };
    }
    let seams = studied.seams(&input);
    let mut cuts = Vec::from_iter(
        seams
            .iter()
            .flat_map(|to| seams.iter().map(move |from| *from..*to))
            .filter(|it| it.len() > SHORT_CUT),
    );
    cuts.sort_by_key(|it| std::cmp::Reverse(it.len()));
    let mut shorter = cuts
        .into_iter()
        .take(MOST_CUTS)
        .map(|cut| replaced(&input, cut, &[]));
    shorter
        .find(|it| explorer.spent < end && explorer.keeps(it, edges))
        .unwrap_or(input)
}

/// Makes a witness of the next discovery, and shares it.
pub(super) fn next(explorer: &mut Explorer, studied: &mut Studied) -> Option<Witness> {
    let Discovery { input, edges, .. } = explorer.next_discovery()?;
    let (mut input, end) = (
        shortened(explorer, studied, (input, &edges)),
        explorer.stage_end(),
    );
    for at in studied.settled(&input)..input.len() {
        let plainer = replaced(&input, at..at + 1, &[plain(input[at])]);
        if plainer != input && explorer.spent < end && explorer.keeps(&plainer, &edges) {
            input = plainer;
        }
    }
    studied.add(&input);
    let start = explorer.spent;
    explorer.run(&input);
    let (pool, progress) = (explorer.runner.pool, &explorer.progress);
    pool.corpus().push(input[..].into());
    pool.suggestions().push(input.clone());
    Some(Witness {
        worth: explorer.worth(&edges),
        grafted: 0,
        bytes: input,
        counts: edges.iter().map(|edge| progress.counts[*edge]).collect(),
        edges,
        breadth: progress.taken.len(),
        stack: progress.stack(),
        spent: explorer.spent - start,
    })
}

/// The shortest piece at its end whose copy takes the witness's edges once more. Its brackets are closed.
pub(super) fn unit(explorer: &mut Explorer, studied: &Studied, witness: &Witness) -> Option<Unit> {
    let (bytes, end) = (&witness.bytes, explorer.stage_end());
    let stops = [bytes.len(), bytes.len().saturating_sub(1)];
    let places = (1..=LONGEST_UNIT)
        .flat_map(|length| stops.map(|stop| Some(stop.checked_sub(length)?..stop)));
    let (seams, (pairs, open)) = (studied.seams(bytes), brackets(bytes));
    let may_begin =
        |at| seams.contains(&at) || open.contains(&at) || pairs.iter().any(|pair| pair[0] == at);
    let is_likely =
        |it: &Range<usize>| it.len() <= SHORT_CUT || it.end == bytes.len() && may_begin(it.start);
    places.flatten().filter(is_likely).find_map(|place| {
        let piece = [&bytes[place.clone()], &closers(&bytes[place.clone()])].concat();
        (explorer.spent < end && explorer.run(&replaced(bytes, place.clone(), &piece.repeat(2))))
            .then_some(())?;
        let mut counts = witness.edges.iter().zip(&witness.counts);
        let has_grown = counts.all(|(edge, before)| explorer.progress.counts[*edge] > *before);
        has_grown.then_some(())?;
        let may_nest = |[open, close]: &[usize; 2]| {
            let nested = Shape::of(&piece, *open..open + 1, *close..close + 1).repeated(2);
            explorer.run(&replaced(
                bytes,
                place.clone(),
                &[&nested[..], &piece].concat(),
            )) && explorer.progress.counts[witness.edges[0]] > witness.counts[0]
        };
        Some(Unit {
            nest: brackets(&piece)
                .0
                .into_iter()
                .take(SHORT_CUT)
                .find(may_nest),
            host: [&bytes[..], &closers(bytes)].concat(),
            bytes: piece,
            place,
            edge: witness.edges[0],
        })
    })
}
