//! Reads from a path the numbers that a specification speaks of.

use std::rc::Rc;

use crashproof_binary::{RegisterSet, View};
use crashproof_logic::{Reshape, Term, Var};
use crashproof_spec::{MEMBER, OWNERS, Observation, Probe, Span};

use super::folder::Folder;
use super::ghosts;
use crate::state::{Path, Split};
use crate::theories::{arrays, shapes, values};
use crate::{bits, memory, quantifiers};

/// What a probe has seen.
pub struct Observed {
    /// `None` for what is to be found later.
    pub values: Vec<Option<Term>>,
    /// The first expression that names no memory that is known, and its value, which is arbitrary.
    pub unreadable: Option<(Span, Var)>,
}

impl Observed {
    /// The value of each expression. The last that is seen for one is no address on the way to it.
    pub fn readings(&self, probe: &Probe) -> Rc<[(Span, Term)]> {
        let mut all: Vec<(Span, Option<&Term>)> = Vec::new();
        for ((observation, span), value) in probe.observations.iter().zip(&self.values) {
            all.retain(|(other, _)| other != span);
            let is_number = !matches!(
                observation,
                Observation::Contents(..) | Observation::Position(..) | Observation::Call(..)
            );
            all.push((*span, value.as_ref().filter(|_| is_number)));
        }
        let known = all.into_iter();
        (known.filter_map(|(span, value)| Some((span, value?.clone())))).collect()
    }

    pub fn results(&self, probe: &Probe) -> Vec<Term> {
        let values = Vec::from_iter(self.values.iter().map(|v| v.clone().unwrap_or_default()));
        probe
            .results
            .iter()
            .map(|result| result.substitute(Var(1), &values))
            .collect()
    }
}

pub fn observe(path: &mut Path, probe: &Probe) -> Result<Observed, Split> {
    let (mut values, mut unreadable) = (Vec::new(), None);
    for (observation, span) in &probe.observations {
        let known = Vec::from_iter(
            values
                .iter()
                .map(|v: &Option<Term>| v.clone().unwrap_or_default()),
        );
        let value = read(path, observation, &|term| term.substitute(Var(1), &known))?;
        values.push(match value {
            None if *observation != Observation::Found => {
                let value = quantifiers::arbitrary(path);
                unreadable = unreadable.or(value.as_var().map(|var| (*span, var)));
                Some(value)
            }
            value => value,
        });
    }
    Ok(Observed { values, unreadable })
}

fn read(
    path: &mut Path,
    observation: &Observation,
    at: &dyn Fn(&Term) -> Term,
) -> Result<Option<Term>, Split> {
    Ok(match observation {
        Observation::Register(register, signed) => {
            path.name_registers(RegisterSet::one(*register), *signed);
            bits::restate(path, *register, *signed);
            path.register(*register).cloned()
        }
        Observation::Load(address, view) => value_at(path, &at(address), *view)?,
        Observation::Contents(pointer, view) | Observation::Position(pointer, view) => {
            let pointer = at(pointer);
            Folder::new(path).unfold_at(&pointer)?;
            let found = memory::locate(path, &pointer, &pointer)
                .and_then(|slot| arrays::array_at(path, slot, &pointer, *view));
            let is_contents = matches!(observation, Observation::Contents(..));
            found.map(|(contents, position)| if is_contents { contents } else { position })
        }
        Observation::Size(pointer) | Observation::Offset(pointer) => {
            let pointer = at(pointer);
            Folder::new(path).unfold_at(&pointer)?;
            let is_size = matches!(observation, Observation::Size(_));
            let extent = arrays::extent_of(path, &pointer);
            extent.map(|(first, last)| {
                if is_size {
                    last - first
                } else {
                    pointer - first
                }
            })
        }
        Observation::Ghost(ghost) => {
            ghosts::find(path, *ghost).map(|(_, all, index)| all[index].clone())
        }
        Observation::Call(MEMBER, range) => {
            let first = at(&range[0]);
            arrays::note_member(path, &first, &(&first + &range[1]));
            Some(first)
        }
        // A path that fails goes on, since inference learns an array from its first rounds.
        Observation::Call(OWNERS, operands) => {
            match shapes::owns_blocks(path, &Vec::from_iter(operands.iter().map(at))) {
                true => Some(Term::constant(1)),
                false => Some(quantifiers::arbitrary(path)),
            }
        }
        Observation::Call(function, operands) => {
            quantifiers::call(path, *function, &Vec::from_iter(operands.iter().map(at)))
        }
        Observation::Found => None,
        Observation::Arbitrary => Some(quantifiers::arbitrary(path)),
    })
}

/// What a load would see.
pub fn value_at(path: &mut Path, address: &Term, view: View) -> Result<Option<Term>, Split> {
    Folder::new(path).unfold_at(address)?;
    let last = address + i128::from(view.bits / 8);
    let Some(slot) = memory::locate(path, address, &last) else {
        return Ok(None);
    };
    let is_element = arrays::array_around(path, slot, address, &last).is_some();
    let count = path.object(slot).notes.len();
    let value = values::note_value(path, slot, address, view);
    if is_element && path.object(slot).notes.len() > count {
        path.reshape(Reshape::DropNotes(vec![0]), slot);
    }
    Ok(value.map(|value| match path.rough_range(&value).single() {
        Some(only) if value.as_constant().is_none() => {
            bits::pin_everywhere(path, &value);
            Term::constant(only)
        }
        _ => value,
    }))
}
