//! A script as bytes, which `Parse.v` reads. `docs/certificate.md` describes the format.
//!
//! A constructor is its tag and then its fields in order. Loading bytes costs the kernel more than
//! checking them, so terms, combinations and the commonest steps have shorter spellings.

use crashproof_binary::{Operator, Register};

use crate::{
    DefinitionId, Edit, Ending, Fact, FactId, Fragment, Int, Law, Name, Note, Object, Order, Proof,
    Refutation, Relation, Reshape, Resource, Saying, Script, Sketch, Slot, Source, Step, Term,
    Usage, Window,
};

/// The first bytes of every certificate. The version follows them.
pub const MAGIC: &[u8; 4] = b"CRPF";
pub const VERSION: u8 = 1;

/// That of a certificate which defines predicates.
const VERSION_WITH_TABLE: u8 = 2;

pub fn encode(script: &Script) -> Vec<u8> {
    encode_with_table(&PredicateTable::default(), script)
}

/// The bytes of a certificate's own predicates, which `Library/Inferred.v` reads.
#[doc(hidden)]
#[derive(Default)]
pub struct PredicateTable(Fragment);

impl PredicateTable {
    pub fn natural(&mut self, number: impl Into<Int>) {
        natural(number.into(), &mut self.0);
    }

    pub fn integer(&mut self, number: &Int) {
        number.put(&mut self.0);
    }

    pub fn fact(&mut self, fact: &Fact) {
        fact.put(&mut self.0);
    }

    pub fn resource(&mut self, resource: &Resource) {
        resource.put(&mut self.0);
    }

    pub fn list<T>(&mut self, items: &[T], put: impl Fn(&mut Self, &T)) {
        self.natural(items.len());
        items.iter().for_each(|item| put(self, item));
    }
}

/// A certificate with an empty table keeps the first version.
#[doc(hidden)]
pub fn encode_with_table(PredicateTable(table): &PredicateTable, script: &Script) -> Vec<u8> {
    let Fragment { bytes, lemmas } = Fragment::of(script);
    let (mut out, mut done) = (Fragment::default(), 0);
    out.bytes.extend(MAGIC);
    if table.bytes.is_empty() {
        out.push(VERSION);
    } else {
        out.push(VERSION_WITH_TABLE);
        table.bytes.len().put(&mut out);
        out.bytes.extend(&table.bytes);
    }
    for (place, index) in lemmas {
        out.bytes.extend(&bytes[done..place]);
        index.put(&mut out);
        done = place;
    }
    [&out.bytes, &bytes[done..]].concat()
}

impl Fragment {
    pub fn of(script: &Script) -> Self {
        let mut out = Self::default();
        script.put(&mut out);
        out
    }

    fn push(&mut self, byte: u8) {
        self.bytes.push(byte);
    }
}

trait Encode {
    fn put(&self, out: &mut Fragment);
}

/// Writes values one after another.
macro_rules! put {
    ($out:ident $(, $field:expr)*) => {{ $($field.put($out);)* }};
}

/// Writes a tag and then fields.
macro_rules! tagged {
    ($out:ident, $tag:expr $(, $field:expr)*) => {{
        $out.push($tag);
        put!($out $(, $field)*)
    }};
}

/// Seven bits to a byte, lowest first; the top bit says that more follow.
fn natural(mut number: Int, out: &mut Fragment) {
    while number >= 128 {
        out.push(number.low_u64() as u8 | 128);
        number = number >> 7;
    }
    out.push(number.low_u64() as u8);
}

macro_rules! naturals {
    ($($Type:ty: |$value:ident| $number:expr;)*) => {$(
        impl Encode for $Type {
            fn put(&self, out: &mut Fragment) {
                let $value = *self;
                natural(Int::from($number), out);
            }
        }
    )*};
}

naturals! {
    bool: |flag| flag;
    u8: |number| number;
    u32: |number| number;
    usize: |number| number;
    Register: |register| register.0;
    Slot: |slot| slot.0;
    Name: |name| name.0;
    FactId: |id| id.0;
    DefinitionId: |id| id.0;
    Order: |order| order as u8;
    Operator: |operator| operator as u8;
}

impl Encode for Int {
    fn put(&self, out: &mut Fragment) {
        natural(
            if self.is_negative() {
                !(self * 2)
            } else {
                self * 2
            },
            out,
        );
    }
}

impl<T: Encode> Encode for [T] {
    fn put(&self, out: &mut Fragment) {
        self.len().put(out);
        self.iter().for_each(|item| item.put(out));
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn put(&self, out: &mut Fragment) {
        self[..].put(out);
    }
}

macro_rules! tuples {
    ($(($($index:tt $Type:ident),*))*) => {$(
        impl<$($Type: Encode),*> Encode for ($($Type),*) {
            fn put(&self, out: &mut Fragment) {
                put!(out $(, self.$index)*)
            }
        }
    )*};
}
tuples!((0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D));

/// A numbered variable or fact with its factor, which is left out if it is 1.
fn multiple(number: u32, factor: &Int, out: &mut Fragment) {
    natural(Int::from(number) * 2 + Int::from(!factor.is_one()), out);
    if !factor.is_one() {
        factor.put(out);
    }
}

impl Encode for Term {
    fn put(&self, out: &mut Fragment) {
        let has_offset = !self.offset().is_zero();
        (2 * self.coefficients().len() + usize::from(has_offset)).put(out);
        if has_offset {
            self.offset().put(out);
        }
        let mut previous = 0;
        for (var, factor) in self.coefficients().iter().rev() {
            multiple(var.0 - previous, factor, out);
            previous = var.0;
        }
    }
}

impl Encode for Relation {
    fn put(&self, out: &mut Fragment) {
        match self {
            Relation::Operates(op) => tagged!(out, 0, op),
            Relation::Reads(size) => tagged!(out, 1, size),
            Relation::Defined(id) => tagged!(out, 2, id),
        }
    }
}

impl Encode for Fact {
    fn put(&self, out: &mut Fragment) {
        match self {
            Fact::Ge(term) => tagged!(out, 0, term),
            Fact::Eq(term) => tagged!(out, 1, term),
            Fact::Ne(term) => tagged!(out, 2, term),
            Fact::Rel(relation, args) => tagged!(out, 3, relation, args),
            Fact::Never(args, count, body) => tagged!(out, 4, args, count, body),
        }
    }
}

impl Encode for Refutation {
    fn put(&self, out: &mut Fragment) {
        let multiples = |combination: &[(FactId, Int)], out: &mut Fragment| {
            combination
                .iter()
                .for_each(|(id, factor)| multiple(id.0, factor, out));
        };
        match self {
            Refutation::Cut(combination, divisor, rest) => {
                tagged!(out, 1, combination.len());
                multiples(combination, out);
                put!(out, divisor, rest);
            }
            Refutation::Split(term, above, below) => tagged!(out, 2, term, above, below),
            Refutation::Apart(id, above, below) => tagged!(out, 3, id, above, below),
            Refutation::Farkas(combination) => {
                (4 + combination.len()).put(out);
                multiples(combination, out);
            }
        }
    }
}

impl Encode for Proof {
    fn put(&self, out: &mut Fragment) {
        match self {
            Proof::Known(id, equalities) => tagged!(out, 0, id, equalities),
            Proof::Refute(refutation) => refutation.put(out),
        }
    }
}

impl Encode for Note {
    fn put(&self, out: &mut Fragment) {
        put!(out, self.from, &self.until - &self.from);
        match &self.says {
            Saying::Addressable => out.push(0),
            Saying::Image(origin) => tagged!(out, 1, origin),
            Saying::Filled(byte) => tagged!(out, 2, byte),
            Saying::Contents(number, origin) => tagged!(out, 3, number, origin - &self.from),
            Saying::Nonzero => out.push(4),
        }
    }
}

impl Encode for Resource {
    fn put(&self, out: &mut Fragment) {
        match self {
            Resource::Bytes(Object {
                start,
                stop,
                mutable,
                notes,
            }) => {
                tagged!(out, 0, start, stop, mutable, notes)
            }
            Resource::Block(first, size) => tagged!(out, 1, first, size),
            Resource::Predicate(id, args) => tagged!(out, 2, id, args),
        }
    }
}

impl Encode for Law {
    fn put(&self, out: &mut Fragment) {
        match self {
            Law::Have(fact) => tagged!(out, 0, fact),
            Law::Define(t) => tagged!(out, 1, t),
            Law::Quotient(t, d) => tagged!(out, 2, t, d),
            Law::Result(op, x, y) => tagged!(out, 3, op, x, y),
            Law::ReadResult(size, contents, index) => tagged!(out, 4, size, contents, index),
            Law::Functional(r, x, y, z, other) => tagged!(out, 5, r, x, y, z, other),
            Law::Commute(op, x, y, z) => tagged!(out, 6, op, x, y, z),
            Law::ByConstant(op, x, c, q) => tagged!(out, 7, op, x, c, q),
            Law::Compare(x, y, less) => tagged!(out, 8, x, y, less),
            Law::CompareBounds(x, y, z) => tagged!(out, 9, x, y, z),
            Law::Mask(x, c, quotients) => tagged!(out, 10, x, c, quotients),
            Law::FromAnd(x, y, z) => tagged!(out, 11, x, y, z),
            Law::AndBelow(x, y, z) => tagged!(out, 12, x, y, z),
            Law::AndWithin(x, y, z, signed, k) => tagged!(out, 13, x, y, z, signed, k),
            Law::AndDisjoint(q, y, k) => tagged!(out, 14, q, y, k),
            Law::XorZero(x, y, z, zero) => tagged!(out, 15, x, y, z, zero),
            Law::ProductSign(x, y, z, a, b, x_above, y_above) => {
                tagged!(out, 16, x, y, z, a, b, x_above, y_above)
            }
            Law::Distribute(x, y, z, other, product, j, k, c) => {
                tagged!(out, 17, x, y, z, other, product, j, k, c)
            }
            Law::Division(x, y, q) => tagged!(out, 18, x, y, q),
            Law::ShiftBelow(x, y, z) => tagged!(out, 19, x, y, z),
            Law::Power(x, y, z, low, high) => tagged!(out, 20, x, y, z, low, high),
            Law::HighProduct(x, y, z, q) => tagged!(out, 21, x, y, z, q),
            Law::AndSplit(x, y, z, xh, yh, zh, k) => tagged!(out, 22, x, y, z, xh, yh, zh, k),
            Law::ShiftDivides(x, y, z, p) => tagged!(out, 23, x, y, z, p),
            Law::Negated(x, y, q, r) => tagged!(out, 24, x, y, q, r),
            Law::PowerSum(a, b, p, q, r) => tagged!(out, 25, a, b, p, q, r),
        }
    }
}

impl Encode for Reshape {
    fn put(&self, out: &mut Fragment) {
        match self {
            Reshape::Reslot => out.push(0),
            Reshape::SplitAt(point) => tagged!(out, 1, point),
            Reshape::Merge => out.push(2),
            Reshape::Disjoint => out.push(3),
            Reshape::DropNotes(positions) => tagged!(out, 4, positions),
            Reshape::Narrow(index, first, last) => tagged!(out, 5, index, first, last),
            Reshape::JoinNotes(lower, upper) => tagged!(out, 6, lower, upper),
            Reshape::NameBytes(first, last) => tagged!(out, 7, first, last),
            Reshape::Rewrap(index, x, multiple) => tagged!(out, 8, index, x, multiple),
            Reshape::HighPart(index, skipped, q) => tagged!(out, 9, index, skipped, q),
            Reshape::Concatenate(lower, upper) => tagged!(out, 10, lower, upper),
            Reshape::Observe(index, address, size, x) => tagged!(out, 11, index, address, size, x),
            Reshape::Witness(index, value) => tagged!(out, 12, index, value),
            Reshape::Table {
                index,
                signed,
                size,
                first,
                stride,
                count,
                row,
            } => {
                tagged!(out, 13, index, signed, size, first, stride, count, row)
            }
            Reshape::Recall(index, address, size) => tagged!(out, 14, index, address, size),
            Reshape::Unlike(one, other) => tagged!(out, 15, one, other),
            Reshape::Relocate(index, address) => tagged!(out, 16, index, address),
            Reshape::NoteNonzero(value) => tagged!(out, 17, value),
            Reshape::InNonzero(index, value) => tagged!(out, 18, index, value),
            Reshape::PastNonzero(index, value) => tagged!(out, 19, index, value),
            Reshape::Unequal(p, q) => tagged!(out, 20, p, q),
        }
    }
}

impl Encode for Window {
    fn put(&self, out: &mut Fragment) {
        (2 * self.spared.len() + usize::from(self.bounds.is_some())).put(out);
        self.bounds.iter().for_each(|bounds| bounds.put(out));
        self.spared.iter().for_each(|note| note.put(out));
    }
}

impl Encode for Source {
    fn put(&self, out: &mut Fragment) {
        match self {
            Source::Ignored => out.push(0),
            Source::Named(remember) => out.push(1 + u8::from(*remember)),
            Source::Noted(index) => (3 + index).put(out),
        }
    }
}

impl Encode for Step {
    fn put(&self, out: &mut Fragment) {
        match self {
            Step::Execute(hints) => tagged!(out, 12, hints),
            Step::Skip => out.push(13),
            Step::Follow(taken, hints) => tagged!(out, 14, taken, hints),
            Step::LoadFrom(slot, how, hints) => tagged!(out, 15, slot, how, hints),
            Step::StoreTo(slot, remember, window) => tagged!(out, 16, slot, remember, window),
            Step::Serve(
                takes,
                puts,
                Usage {
                    marks,
                    written,
                    ordered,
                },
            ) => {
                tagged!(out, 17, takes, puts, marks, written, ordered)
            }
            Step::NameRegister(register, signed) => tagged!(out, 18, register, signed),
            Step::Restate(register, x, multiple) => tagged!(out, 19, register, x, multiple),
            Step::UseLaw(law) => tagged!(out, 20, law),
            Step::UseReshape(rule, takes, puts) => tagged!(out, 21, rule, takes, puts),
            Step::UseLemma(index, args, takes, puts) => {
                out.push(22);
                out.lemmas.push((out.bytes.len(), *index));
                put!(out, args, takes, puts)
            }
        }
    }
}

impl Encode for Edit {
    fn put(&self, out: &mut Fragment) {
        match self {
            Edit::Keep(slot) => tagged!(out, 0, slot),
            Edit::Edit(slot, dropped, added) => tagged!(out, 1, slot, dropped, added),
            Edit::Put(slot, resource) => tagged!(out, 2, slot, resource),
        }
    }
}

impl Encode for Sketch {
    fn put(&self, out: &mut Fragment) {
        let Sketch {
            parameters,
            pc,
            kept_registers,
            changed_registers,
            edits,
            facts,
        } = self;
        put!(
            out,
            parameters,
            pc,
            kept_registers,
            changed_registers,
            edits,
            facts
        )
    }
}

impl Encode for Script {
    fn put(&self, out: &mut Fragment) {
        for (step, proofs) in &self.steps {
            match (step, &proofs[..]) {
                (Step::Execute(hints), []) if hints.is_empty() => out.push(10),
                (Step::Skip, []) => out.push(11),
                _ => put!(out, step, proofs),
            }
        }
        match &*self.ending {
            Ending::Branch(hints, proofs, yes, no) => tagged!(out, 0, hints, proofs, yes, no),
            Ending::Cases(fact, yes, no) => tagged!(out, 1, fact, yes, no),
            Ending::Search(args, count, body, found, none) => {
                tagged!(out, 2, args, count, body, found, none)
            }
            Ending::Absurd(refutation) => tagged!(out, 3, refutation),
            Ending::Contradict(id, found, proofs) => tagged!(out, 4, id, found, proofs),
            Ending::Finish => out.push(5),
            Ending::Labels(group, rest) => tagged!(out, 6, group, rest),
            Ending::Goto(label, args, proofs) => tagged!(out, 7, label, args, proofs),
            Ending::Contracts(group, rest) => tagged!(out, 8, group, rest),
            Ending::Call(contract, args, proofs, returns) => {
                tagged!(out, 9, contract, args, proofs, returns)
            }
            Ending::Encoded(Fragment { bytes, lemmas }) => {
                let start = out.bytes.len();
                (out.lemmas).extend(lemmas.iter().map(|(place, index)| (start + place, *index)));
                out.bytes.extend(bytes);
            }
        }
    }
}
