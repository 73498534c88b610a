//! One element that stands for all of a part, on a path aside. Joins bound their templates on these.

use crashproof_logic::{Fact, Term, le};

use super::parts::{Kind, Part};
use super::read::Element;
use crate::state::{Array, Path};

pub struct Sample<'a> {
    pub path: Path<'a>,
    pub index: Term,
    /// Of the array's fields.
    pub values: Vec<Term>,
    kind: Kind,
    at: Term,
}

impl<'a> Sample<'a> {
    /// The element at an address, if it may have these facts. They may speak of one new variable.
    fn new(path: &Path<'a>, element: Element, facts: Vec<Fact>) -> Option<Self> {
        let mut state = path.state.clone();
        state.assume(1, facts).ok()?;
        let mut path = path.continued(state);
        if path.solver.refute().is_some() {
            return None;
        }
        element.apply_all(&mut path);
        let values = element.values(&mut path, &element.array.fields);
        let unknown = || {
            path.state
                .next_var
                .fresh_terms(element.array.fields.len() as u32)
        };
        let values = values.unwrap_or_else(unknown);
        path.solver.refute().is_none().then_some(Self {
            index: element.index(&path)?,
            values,
            kind: element.kind.clone(),
            at: element.at.clone(),
            path,
        })
    }

    /// The same where a fact holds, if it may.
    pub fn given(&self, array: &Array, case: Fact) -> Option<Self> {
        let (kind, at) = (&self.kind, &self.at);
        Self::new(&self.path, Element { array, kind, at }, vec![case])
    }

    pub fn is_single(&self) -> bool {
        matches!(self.kind, Kind::Element(_))
    }
}

/// One for each part that may have an element.
pub fn samples<'a>(path: &Path<'a>, array: &Array, parts: &[Part]) -> Vec<Sample<'a>> {
    let sample = |Part { from, until, kind }: &Part| {
        let start = array.start(path.object(array.slot()));
        let at = &match kind {
            Kind::Element(_) => from.clone(),
            _ => start + Term::var(path.state.next_var) * &array.stride(),
        };
        let inside = vec![le(from, at), le(&(at + array.stride()), until)];
        Sample::new(path, Element { array, kind, at }, inside)
    };
    parts.iter().filter_map(sample).collect()
}
