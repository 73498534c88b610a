//! Facts about constant tables, by evaluation. The rows in question are halved until the least and the
//! greatest entry of each part settle the goal. A single row has just one value.

use crashproof_binary::View;
use crashproof_logic::{Ending, Fact, FactId, Int, Note, Saying, Script, Slot, Term};
use crashproof_spec::operator::QUOTIENT;
use crashproof_spec::{ITEM, array_parts};

use super::elements::{named, size_of, state_element};
use super::{lemmas, operators};
use crate::bits;
use crate::memory::{self, Read};
use crate::state::{Call, Path, mentions};

/// For each row of the goal's tables, so many parts may be tried.
const PARTS_PER_ROW: u64 = 4;

/// The array of which a call is an element, if the program's image says what that holds.
fn table_of(path: &Path, call: &Call) -> Option<(Slot, Note, View)> {
    let (contents, view) = array_parts(call.operands.first()?).filter(|_| call.function == ITEM)?;
    path.objects().find_map(|(slot, object)| {
        let mut notes = object.notes.iter();
        let whole = notes.find(|it| named(it).is_some_and(|it| *it.0 == contents))?;
        let covers = |note: &Note| {
            matches!(note.says, Saying::Image(_))
                && note.from.at_most(&whole.from)
                && whole.until.at_most(&note.until)
        };
        (object.notes.iter().any(covers)).then(|| (slot, whole.clone(), view))
    })
}

/// Bounds an element of a constant table by the entries that its index may reach.
pub fn bound_entry(path: &mut Path, call: &Call) -> Option<()> {
    let (slot, whole, view) = table_of(path, call)?;
    let read = Read {
        slot,
        address: named(&whole)?.1 + &call.operands[1] * &size_of(view),
        signed: view.signed,
        size: (view.bits / 8) as u8,
    };
    memory::note_entry(path, &read)?;
    let entry = state_element(path, slot, &whole, view)?;
    lemmas::equate(path, call, &entry.result)
}

/// The calls on which the facts from `goal` on depend, inner ones first.
fn calls_of_goal(path: &Path, goal: FactId) -> Vec<Call> {
    let mut found: Vec<Call> = Vec::new();
    for call in path.quantified.calls.iter().rev() {
        let is_used = |var| {
            let mut operands = found.iter().flat_map(|it| &it.operands);
            let mut facts = path.state.known.since(goal).map(|(_, fact)| fact);
            operands.any(|it| !it.coefficient(var).is_zero())
                || facts.any(|it| it.opposite().is_some() && mentions(it, var))
        };
        let is_known = (found.iter()).any(|it| {
            (it.function, &it.operands, &it.result) == (call.function, &call.operands, &call.result)
        });
        if !is_known && call.result.vars().any(is_used) {
            found.push(call.clone());
        }
    }
    found.reverse();
    found
}

struct Evaluation<'f, 'a> {
    calls: Vec<Call>,
    fuel: u64,
    /// Closes a path on which every row is settled.
    search: &'f dyn Fn(Path<'a>) -> Option<Script>,
}

impl<'a> Evaluation<'_, 'a> {
    fn close(&mut self, mut path: Path<'a>) -> Option<Script> {
        self.fuel = self.fuel.checked_sub(1)?;
        let mut open = None;
        for call in &self.calls {
            if path.solver.refute().is_some() {
                break;
            }
            if table_of(&path, call).is_some() {
                bound_entry(&mut path, call);
                open = open.or_else(|| bits::halve(&path, &call.operands[1], i128::MAX));
            } else if call.function == QUOTIENT {
                bits::state_bounds(&mut path, &call.result);
            } else if open.is_none() {
                operators::interpret(&mut path, call);
            }
        }
        if path.solver.refute().is_some() {
            return lemmas::absurd(path);
        }
        let Some(fact): Option<Fact> = open else {
            return (self.search)(path);
        };
        let (yes, no) = path.state.cases(&fact).ok()?;
        let yes = self.close(path.continued(yes))?;
        let no = self.close(path.continued(no))?;
        Some(path.trace.into_script(Ending::Cases(fact, yes, no).into()))
    }
}

/// Refutes the facts from `goal` on, row by row. Gives nothing if they read no constant table.
pub fn evaluate<'a>(
    path: &Path<'a>,
    goal: FactId,
    search: &dyn Fn(Path<'a>) -> Option<Script>,
) -> Option<Script> {
    let calls = calls_of_goal(path, goal);
    let rows = |call: &Call| -> Option<Int> {
        let (_, whole, view) = table_of(path, call)?;
        let size: Term = &whole.until - &whole.from;
        Some(size.as_constant()?.div_floor(&size_of(view)))
    };
    let rows: u64 = calls.iter().filter_map(|it| rows(it)?.to_u64()).sum();
    let fuel = PARTS_PER_ROW * rows;
    (rows > 0).then(|| {
        Evaluation {
            calls,
            fuel,
            search,
        }
        .close(path.clone())
    })?
}
