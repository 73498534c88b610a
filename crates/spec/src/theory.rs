//! The table of functions, predicates and lemmas. Mirrors `theories/Library/`.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::View;
use crashproof_logic::reply::{ACCEPTS, REFUSES};
use crashproof_logic::{DefinitionId, Extension, Fact, Term};

use crate::array::ITEM;
use crate::digest::digest;
use crate::lemma::{Claim, statement};
use crate::predicate::{Case, Definition};
use crate::stated::{Function, Stated};

/// The numbers below are those of the functions that no hint declares.
const RESERVED_IDS: u32 = 16;

#[derive(Default)]
pub struct Theory {
    #[doc(hidden)]
    pub functions: BTreeMap<DefinitionId, Function>,
    #[doc(hidden)]
    pub predicates: BTreeMap<DefinitionId, Definition>,
    #[doc(hidden)]
    pub stated: BTreeMap<u64, Stated>,
    /// Of the library.
    #[doc(hidden)]
    pub modules: BTreeSet<&'static str>,
    /// Whether a hint speaks of an array of owned pointers, which takes inferred shapes.
    #[doc(hidden)]
    pub needs_shapes: bool,
    claims: Vec<Claim>,
    positions: BTreeMap<Claim, usize>,
    extension: Extension,
}

impl Theory {
    pub fn extension(&self) -> &Extension {
        &self.extension
    }

    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    pub fn position(&self, claim: Claim) -> Option<usize> {
        self.positions.get(&claim).copied()
    }

    pub fn predicate(&self, id: DefinitionId) -> Option<&Definition> {
        self.predicates.get(&id)
    }

    /// The positions of the lemmas that hold everywhere.
    pub fn automatic(&self) -> impl Iterator<Item = usize> {
        let claims = self.claims.iter().enumerate();
        claims.filter_map(|(index, claim)| {
            matches!(claim, Claim::Stated(_, Some(_))).then_some(index)
        })
    }

    /// Numbers stay the same when other hints change, so that proofs can be kept.
    #[doc(hidden)]
    pub fn id(name: &str) -> DefinitionId {
        match name {
            "\\accepts" => ACCEPTS,
            "\\refuses" => REFUSES,
            _ => DefinitionId((digest(name) as u32 >> 4) + RESERVED_IDS),
        }
    }

    /// The predicate that holds so many ghosts, and says nothing of them.
    pub fn ghosts(count: usize) -> DefinitionId {
        Self::id(&format!("{count} ghosts"))
    }

    #[doc(hidden)]
    pub fn claim(&mut self, claim: Claim) -> usize {
        self.position(claim).unwrap_or_else(|| {
            self.extension
                .lemmas
                .push(statement(claim, &self.predicates, &self.stated));
            self.positions.insert(claim, self.claims.len());
            self.claims.push(claim);
            self.claims.len() - 1
        })
    }

    #[doc(hidden)]
    pub fn add_arrays(&mut self) {
        for signed in [false, true] {
            for view in [8, 16, 32, 64].map(|bits| View { signed, bits }) {
                for claim in [Claim::Select, Claim::Encode, Claim::Decode] {
                    self.claim(claim(view));
                }
            }
        }
        for claim in [
            Claim::Total(ITEM, 2),
            Claim::Functional(ITEM, 2),
            Claim::Update,
        ] {
            self.claim(claim);
        }
    }

    /// Adds the two functions by which a specification judges a reply.
    #[doc(hidden)]
    pub fn add_replies(&mut self) {
        self.modules.insert("Library.Replies");
        for (id, name, arrays) in [(ACCEPTS, "accepts", 2), (REFUSES, "refuses", 1)] {
            let function = Function {
                rocq: format!(
                    "Crashproof.Library.Replies.{name} Trusted.Specification.specification"
                ),
                takes_array: [true, false].repeat(arrays),
                span: None,
            };
            self.add_function(id, function);
        }
    }

    #[doc(hidden)]
    pub fn has_replies(&self) -> bool {
        self.functions.contains_key(&ACCEPTS)
    }

    #[doc(hidden)]
    pub fn add_function(&mut self, id: DefinitionId, function: Function) {
        let arity = function
            .takes_array
            .iter()
            .map(|is| 1 + u32::from(*is))
            .sum();
        self.functions.insert(id, function);
        self.claim(Claim::Total(id, arity));
        self.claim(Claim::Functional(id, arity));
    }

    #[doc(hidden)]
    pub fn add_predicate(&mut self, id: DefinitionId, definition: Definition) {
        let is_plain = definition.guard.evident();
        self.predicates.insert(id, definition);
        for so in [true, false].into_iter().filter(|so| *so || !is_plain) {
            self.claim(Claim::Fold(id, so));
            self.claim(Claim::Unfold(id, so));
        }
    }

    /// Choices that say the same are one predicate, so that one need not be decided to give another.
    #[doc(hidden)]
    pub fn add_shared(&mut self, definition: Definition) -> DefinitionId {
        let sides = [true, false].map(|so| {
            let Case {
                facts, resources, ..
            } = definition.side(so);
            (
                Vec::from_iter(facts.iter().map(|f| &f.0)),
                Vec::from_iter(resources.iter().map(|r| &r.0)),
            )
        });
        let id = Self::id(&format!(
            "{} {} {sides:?}",
            definition.parameters, definition.guard
        ));
        if !self.predicates.contains_key(&id) {
            self.add_predicate(id, definition);
        }
        id
    }

    #[doc(hidden)]
    pub fn add_ghosts(&mut self, count: usize) {
        let definition = Definition {
            name: None,
            parameters: count as u32,
            guard: Fact::Ge(Term::ZERO),
            if_so: Case::default(),
            if_not: Case::default(),
        };
        self.add_predicate(Self::ghosts(count), definition);
    }

    /// Gives the lemma's position, unless it is automatic.
    #[doc(hidden)]
    pub fn add_stated(&mut self, stated: Stated) -> Option<usize> {
        let (key, count) = (digest(&stated.name), stated.given.clauses.len());
        let is_automatic = stated.is_automatic;
        self.stated.insert(key, stated);
        if !is_automatic {
            return Some(self.claim(Claim::Stated(key, None)));
        }
        (0..count).for_each(|index| _ = self.claim(Claim::Stated(key, Some(index))));
        None
    }

    /// The predicates that some are defined by, and those themselves.
    fn reachable(&self, roots: impl IntoIterator<Item = DefinitionId>) -> BTreeSet<DefinitionId> {
        let (mut pending, mut found) = (Vec::from_iter(roots), BTreeSet::new());
        while let Some(id) = pending.pop() {
            if let Some(definition) = self.predicates.get(&id).filter(|_| found.insert(id)) {
                pending.extend(definition.inner_predicates().map(|inner| inner.2));
            }
        }
        found
    }

    /// Adds the lemmas for a structure with a hole that is of its own kind.
    #[doc(hidden)]
    pub fn add_holes(&mut self, id: DefinitionId) {
        let shape = |id: DefinitionId| (id, self.predicates[&id].parameters);
        let mut family = self.reachable([id]);
        family.retain(|member| self.reachable([*member]).contains(&id));
        let mut claims = vec![Claim::AllHole(shape(id)), Claim::Fill(shape(id), shape(id))];
        for &member in &family {
            for (so, position, inner) in self.predicates[&member].inner_predicates() {
                if family.contains(&inner) {
                    claims.push(Claim::FoldAround(member, so, position));
                    claims.push(Claim::Nest(shape(member), shape(inner), shape(id)));
                }
            }
        }
        claims.push(Claim::Nest(shape(id), shape(id), shape(id)));
        claims.into_iter().for_each(|claim| _ = self.claim(claim));
    }

    /// Changes if one of these predicates does, in anything but its place in the file.
    #[doc(hidden)]
    pub fn digest(&self, roots: impl IntoIterator<Item = DefinitionId>) -> u64 {
        let lemma = |claim| {
            self.position(claim)
                .map(|index| &self.extension.lemmas[index])
        };
        let each = self.reachable(roots).into_iter();
        let unfolded = each.map(|id| [true, false].map(|so| lemma(Claim::Unfold(id, so))));
        digest(&format!("{:?}", Vec::from_iter(unfolded)))
    }
}
