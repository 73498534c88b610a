//! The fields of one element, and what the clauses of its run say of them.

use crashproof_binary::View;
use crashproof_logic::{
    Ending, Fact, FactId, Law, Note, Reshape, Saying, Script, Term, equal, value_at,
};

use super::clause::{Clause, clauses_of};
use super::parts::Kind;
use crate::quantifiers::runs::is_run;
use crate::state::{Array, Field, Path, anchor};
use crate::theories::values::note_value;
use crate::{bits, quantifiers};

/// An element, with the kind of part in which it lies.
#[derive(Clone, Copy)]
pub struct Element<'e> {
    pub array: &'e Array,
    pub kind: &'e Kind,
    pub at: &'e Term,
}

impl Element<'_> {
    pub fn position(&self, path: &Path, note: &Note) -> Option<usize> {
        (path.object(self.array.slot()).notes.iter()).position(|other| other == note)
    }

    pub fn index(&self, path: &Path) -> Option<Term> {
        let start = self.array.start(path.object(self.array.slot()));
        (self.at - start).divide(&self.array.stride())
    }

    /// The position and the value of a note that has a field's size, at an address that passes a test.
    fn find(&self, path: &Path, size: u8, test: impl Fn(&Term) -> bool) -> Option<(usize, Term)> {
        let object = path.object(self.array.slot());
        (0..object.notes.len()).find_map(|index| {
            let (note, value, own) = value_at(object, index)?;
            let is_it = own == u32::from(size) && test(&note.from) && !is_run(path, note);
            is_it.then(|| (index, value.clone()))
        })
    }

    /// Spells the note of a field otherwise, and puts it first.
    fn respell(&self, path: &mut Path, field: &Field, spelled: &Term) -> Option<()> {
        let address = field.address(self.at);
        let (index, value) = self.find(path, field.size, |it| *it == address)?;
        let difference = value - spelled;
        let span = field.view().span().into();
        let spans = (difference.divisible(&span)).then(|| difference.divide(&span));
        let rewrap = Reshape::Rewrap(index, spelled.clone(), spans.flatten().unwrap_or_default());
        path.reshape(rewrap, self.array.slot()).then_some(())
    }

    /// Gives a field a note of its own.
    fn note(&self, path: &mut Path, field: &Field) -> Option<()> {
        let (slot, address) = (self.array.slot(), field.address(self.at));
        let rule = match self.kind {
            Kind::Run(run) => {
                let Saying::Contents(contents, origin) = &run.says else {
                    return None;
                };
                let read = Law::ReadResult(field.size.into(), contents.clone(), &address - origin);
                let bytes = path.name(read, &[])?;
                Reshape::Observe(self.position(path, run)?, address, field.size.into(), bytes)
            }
            Kind::Zeros(zeros) => Reshape::Recall(self.position(path, zeros)?, address, field.size),
            Kind::Element(_) => {
                let is_same =
                    |it: &Term| it.gap(&address).is_none() && path.holds(&equal(it, &address));
                match self.find(path, field.size, is_same) {
                    Some((index, _)) => Reshape::Relocate(index, address),
                    None => return note_value(path, slot, &address, field.view()).map(drop),
                }
            }
        };
        path.reshape(rule, slot).then_some(())
    }

    /// The value of a field, which then has a note.
    pub fn value(&self, path: &mut Path, field: &Field) -> Option<Term> {
        let address = field.address(self.at);
        let noted = |path: &Path| self.find(path, field.size, |it| *it == address);
        if noted(path).is_none() {
            self.note(path, field)?;
        }
        let (_, number) = noted(path)?;
        let spans = bits::multiple(path, field.view(), &number);
        if spans.is_zero() {
            return Some(number);
        }
        let mut value = number - &spans * field.view().span();
        self.respell(path, field, &value)?;
        if spans.as_constant().is_none() {
            value = path.name(Law::Define(value.clone()), &[&value])?;
            self.respell(path, field, &value)?;
            bits::state_bounds(path, &value);
        }
        Some(value)
    }

    pub fn values(&self, path: &mut Path, fields: &[Field]) -> Option<Vec<Term>> {
        fields.iter().map(|it| self.value(path, it)).collect()
    }

    /// A run of one number looks like that number's note until it has a clause, so the note is put before it.
    fn prefer_own_note(&self, path: &mut Path, run: &Note) -> Option<()> {
        let object = path.object(self.array.slot());
        let is_own = |it: &Note| (&it.from, &it.until) == (&run.from, &run.until) && it != run;
        let index = object.notes.iter().position(is_own)?;
        let value = value_at(object, index).filter(|_| !is_run(path, run))?.1;
        let rewrap = Reshape::Rewrap(index, value.clone(), Term::ZERO);
        path.reshape(rewrap, self.array.slot()).then_some(())
    }

    /// Learns that a field is read from some contents. Gives its value, and the spans below its bytes.
    pub fn witness(&self, path: &mut Path, field: &Field, run: &Note) -> Option<[Term; 2]> {
        self.prefer_own_note(path, run);
        let value = self.value(path, field)?;
        let spans = bits::multiple(path, View::unsigned(field.view().bits), &value);
        self.respell(path, field, &(&value - &spans * field.view().span()))?;
        let witness = Reshape::Witness(self.position(path, run)?, 0);
        (path.reshape(witness, self.array.slot())).then(|| [value, -spans])
    }

    /// Closes a path on which this element is a counterexample to a clause of its run.
    pub fn contradict(&self, mut path: Path, id: FactId, clause: &Clause) -> Option<Script> {
        let Kind::Run(run) = self.kind else {
            return None;
        };
        let mut found = vec![self.index(&path)?];
        for field in &clause.fields {
            found.extend(self.witness(&mut path, field, run)?);
        }
        let goals = path.state.contradict(id, &found).ok()?;
        let ending = Ending::Contradict(id, found, path.prove_all(&goals).ok()?);
        Some(path.trace.into_script(ending.into()))
    }

    /// Spells a field as an object's start and an offset, if a clause bounds it by a pointer.
    fn anchor_pointer(&self, path: &mut Path, clause: &Clause) -> Option<()> {
        let (field, factor) = clause.subjects().next().filter(|it| it.0.size == 8)?;
        let (slot, _) = anchor(&path.state.memory, &(clause.rest() * &-factor))?;
        let (value, start) = (self.value(path, field)?, path.object(slot).start.clone());
        if clause.subjects().nth(1).is_some() || anchor(&path.state.memory, &value).is_some() {
            return None;
        }
        let offset = path.name(Law::Define(value - &start), &[])?;
        self.respell(path, field, &(start + offset))
    }

    /// The case of a clause, and its claim.
    pub fn instance(&self, path: &mut Path, clause: &Clause) -> Option<[Fact; 2]> {
        let values = self.values(path, &clause.fields)?;
        Some(clause.instance(&self.index(path)?, &values))
    }

    pub fn clauses(&self, path: &Path) -> Vec<(FactId, Clause)> {
        match self.kind {
            Kind::Run(run) => clauses_of(path, run).collect(),
            _ => Vec::new(),
        }
    }

    /// Learns the claim of a clause. Gives its case instead, if that may hold or not.
    pub fn apply(&self, path: &mut Path, id: FactId, clause: &Clause) -> Option<Fact> {
        let [case, _] = self.instance(path, clause)?;
        if !path.holds(&case) {
            return Some(case).filter(|it| it.opposite().is_some_and(|it| !path.holds(&it)));
        }
        self.anchor_pointer(path, clause);
        let [_, claim] = self.instance(path, clause)?;
        if !path.holds(&claim)
            && quantifiers::aside(path, &claim, |path| self.contradict(path, id, clause))
        {
            bits::sharpen(path, &claim);
        }
        None
    }

    pub fn apply_all(&self, path: &mut Path) {
        for (id, clause) in self.clauses(path) {
            self.apply(path, id, &clause);
        }
    }
}
