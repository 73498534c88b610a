//! The notes about whose elements inference has stated facts.

use crashproof_logic::{Fact, FactId, Note, Saying};

use crate::state::Path;

pub fn facts_about<'p>(path: &'p Path, note: &'p Note) -> impl Iterator<Item = (FactId, &'p Fact)> {
    let known = (path.clauses.iter()).filter_map(|id| Some((*id, path.state.known.recall(*id)?)));
    known
        .filter(|(_, fact)| matches!(&note.says, Saying::Contents(it, _) if *it == fact.terms()[0]))
}

/// Whether a note is of a run, or of a piece of one.
pub fn is_run(path: &Path, note: &Note) -> bool {
    matches!(&note.says, Saying::Contents(it, _) if it.as_constant().is_none())
        && facts_about(path, note).next().is_some()
}
