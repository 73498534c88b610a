//! What one path gives to a run of elements.

use crashproof_logic::Term;
use crashproof_symex::state::{Array, Aspect, Path, Run};
use crashproof_symex::theories::elements::{self, Part};

pub fn array_of(path: &Path, run: &Run) -> Array {
    path.arrays[run.array].at(run.slot, run.from)
}

/// Those that a path gives to a run.
pub fn parts(path: &Path, run: &Run) -> Vec<Part> {
    let mut parts = elements::parts(path, &array_of(path, run));
    if !run.has_zeros {
        parts.truncate(elements::without_last_zeros(&parts).len());
    }
    parts
}

/// The contents get their name only when the path jumps. Until then a variable stands for it.
pub fn value(path: &Path, run: &Run, aspect: Aspect) -> Option<Term> {
    let start = array_of(path, run).start(path.state.object(run.slot)?);
    Some(match aspect {
        Aspect::End => parts(path, run).pop().map_or(start, |last| last.until),
        Aspect::Contents => {
            let position = path.state.memory.iter().position(|it| it.0 == run.slot)?;
            let number = position * path.arrays.len() + run.array;
            path.state.next_var.advance(number as u32).into()
        }
    })
}
