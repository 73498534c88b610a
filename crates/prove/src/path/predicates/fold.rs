//! Proves a predicate from its definition, and finds on the way the values that it leaves open.

use crashproof_hints::{Assertion, Case, Claim, HOLE, Origin, Span};
use crashproof_logic::{DefinitionId, Fact, Relation, Resource, Slot, Step, Term, Var, equal};

use super::{ASSERTED, DEEPEST};
use crate::path::quantified::{Values, mentions};
use crate::path::{Gap, Path, Split};

/// Why a predicate was not folded.
pub(crate) enum Unmet {
    Split(Split),
    /// Nothing says yet what one of its arguments is.
    Undetermined,
    /// Gaps say why.
    Stuck,
}

impl From<Split> for Unmet {
    fn from(split: Split) -> Self {
        Self::Split(split)
    }
}

/// The circumstances of a fold.
#[derive(Clone, Copy)]
pub(super) struct Folding {
    pub depth: u32,
    /// Whether an argument that nothing determines is 0.
    pub may_guess: bool,
    /// The hint that asks for it.
    pub origin: Origin,
    pub unreadable: Option<(Span, Var)>,
}

impl Folding {
    pub fn at(depth: u32) -> Self {
        Self {
            depth,
            may_guess: true,
            origin: Origin::default(),
            unreadable: None,
        }
    }

    /// For a part of a definition, which many hints may share.
    fn within(self, origin: Origin) -> Self {
        let clause = if self.depth == 0 {
            origin.clause
        } else {
            self.origin.clause
        };
        Self {
            depth: self.depth + 1,
            origin: Origin { clause, ..origin },
            ..self
        }
    }
}

/// A predicate in its slot, with all its arguments.
pub(super) type Folded = (Slot, Vec<Term>);

impl Path<'_> {
    /// Leaves the assertion in its slot, and gives the results of its probe.
    pub fn prove_assertion(&mut self, assertion: &Assertion) -> Result<Vec<Term>, Unmet> {
        let mut observed = self.observe(&assertion.probe)?;
        let how = Folding {
            origin: assertion.span.into(),
            unreadable: observed.unreadable,
            ..Folding::at(0)
        };
        let (_, arguments) = self.fold(assertion.predicate, &observed.values, None, how)?;
        observed.values = arguments.into_iter().map(Some).collect();
        Ok(observed.results(&assertion.probe))
    }

    pub fn stuck<T>(&mut self, gap: Gap) -> Result<T, Unmet> {
        self.gaps.push(gap);
        Err(Unmet::Stuck)
    }

    pub(super) fn are_same(&self, wanted: &[Option<Term>], actual: &[Term]) -> bool {
        let mut pairs = wanted.iter().zip(actual);
        pairs.all(|(wanted, actual)| {
            wanted
                .as_ref()
                .is_none_or(|wanted| self.holds(&equal(wanted, actual)))
        })
    }

    /// Finds an instance of a predicate, or makes one. `taken` are spoken for.
    pub(super) fn produce(
        &mut self,
        id: DefinitionId,
        wanted: &[Option<Term>],
        taken: &[Slot],
        how: Folding,
    ) -> Result<Folded, Unmet> {
        let mut instances = self.instances();
        instances.retain(|(slot, ..)| !taken.contains(slot));
        let own = || instances.iter().filter(|instance| instance.1 == id);
        // An instance that begins at the same pointer is the only one that can hold its memory.
        let is_named = self
            .definition(id)
            .is_some_and(|definition| definition.name.is_some());
        let first = wanted
            .first()
            .filter(|first| is_named && first.as_ref().is_some_and(|f| f.as_constant().is_none()));
        let begins_alike =
            |arguments: &[Term]| first.is_some_and(|first| first.as_ref() == arguments.first());
        let same = own().find(|instance| self.are_same(wanted, &instance.2));
        if let Some((slot, _, arguments)) =
            same.or_else(|| own().find(|instance| begins_alike(&instance.2)))
        {
            return Ok((*slot, arguments.clone()));
        }
        for (slot, _, arguments) in instances.iter().filter(|instance| instance.1 == HOLE) {
            if let Some((whole, _)) = super::holes::parts(arguments)
                && whole.0 == id
                && first.is_some_and(|first| self.are_same(std::slice::from_ref(first), &whole.1))
            {
                return self.fill_hole(*slot, how.depth);
            }
        }
        self.fold(id, wanted, None, how)
    }

    /// With a `hole`, the predicate at that position is left out, and the result says so.
    pub(super) fn fold(
        &mut self,
        id: DefinitionId,
        wanted: &[Option<Term>],
        hole: Option<usize>,
        how: Folding,
    ) -> Result<Folded, Unmet> {
        let Some(definition) = self.definition(id).filter(|_| how.depth < DEEPEST) else {
            return self.stuck(Gap::unowned(how.origin));
        };
        let mut values = Values(wanted.to_vec());
        if values.fact(&definition.guard).is_none() && !how.may_guess {
            return Err(Unmet::Undetermined);
        }
        for var in definition.guard.terms()[0].vars() {
            values.set(var, values.get(var).cloned().unwrap_or_default());
        }
        let so = self.decide_side(definition, &values.known())?;
        let case = definition.side(so);
        values.0.resize(wanted.len() + case.locals as usize, None);
        let outer = self.spoken_for.len();
        let takes = self.gather(case, &mut values, hole, how);
        self.spoken_for.truncate(outer);
        let takes = takes?;

        let arguments = values.known();
        for (fact, origin) in &case.facts {
            let how = how.within(*origin);
            let fact = fact.substitute(Var(1), &arguments);
            let unreadable = how.unreadable.filter(|(_, var)| mentions(&fact, *var));
            self.demand(&fact, || Gap::unproved(how.origin, unreadable.map(|u| u.0)))?;
        }
        let claim = hole.map_or(Claim::Fold(id, so), |position| {
            Claim::FoldAround(id, so, position)
        });
        let slot = if how.depth == 0 {
            ASSERTED
        } else {
            self.free_slots(1)[0]
        };
        self.apply_spatial(claim, arguments.clone(), takes, slot, how)?;
        Ok((slot, arguments[..wanted.len()].to_vec()))
    }

    pub(super) fn apply_spatial(
        &mut self,
        claim: Claim,
        arguments: Vec<Term>,
        takes: Vec<Slot>,
        slot: Slot,
        how: Folding,
    ) -> Result<(), Unmet> {
        let Some(position) = self.subject.hints.theory.position(claim) else {
            return self.stuck(Gap::unowned(how.origin));
        };
        let step = Step::UseLemma(position, arguments, takes, vec![slot]);
        let goes_on = self.insist(step, |_, _| Gap::other_values(how.origin));
        goes_on.then_some(()).ok_or(Unmet::Stuck)
    }

    /// Applies a lemma of the hints.
    pub fn use_lemma(
        &mut self,
        position: usize,
        arguments: Vec<Term>,
        span: Span,
    ) -> Result<(), Unmet> {
        let lemma = &self.subject.hints.theory.extension().lemmas[position];
        let how = Folding {
            origin: span.into(),
            ..Folding::at(1)
        };
        let mut takes = Vec::new();
        for resource in &lemma.consumes {
            if let Resource::Predicate(id, wanted) = resource.substitute(Var(1), &arguments) {
                takes.push(
                    self.produce(
                        id,
                        &Vec::from_iter(wanted.into_iter().map(Some)),
                        &takes,
                        how,
                    )?
                    .0,
                );
            }
        }
        for hypothesis in &lemma.hypotheses {
            self.demand(&hypothesis.substitute(Var(1), &arguments), || {
                Gap::inapplicable(how.origin)
            })?;
        }
        let step = Step::UseLemma(
            position,
            arguments,
            takes,
            self.free_slots(lemma.produces.len()),
        );
        self.insist(step, |_, _| Gap::other_values(how.origin))
            .then(|| self.propagate())
            .ok_or(Unmet::Stuck)
    }

    /// The slots of a case's resources. Leaves no value unknown.
    fn gather(
        &mut self,
        case: &Case,
        values: &mut Values,
        hole: Option<usize>,
        how: Folding,
    ) -> Result<Vec<Slot>, Unmet> {
        let mut slots: Vec<Option<Slot>> = vec![None; case.resources.len()];
        let mut may_guess = false;
        loop {
            let before = (slots.clone(), values.0.clone());
            for (position, (_, origin)) in case.resources.iter().enumerate() {
                if slots[position].is_some() || hole == Some(position) {
                    continue;
                }
                let taken: Vec<Slot> = slots.iter().flatten().copied().collect();
                let inner = Folding {
                    may_guess,
                    ..how.within(*origin)
                };
                match self.supply(case, position, values, &taken, inner) {
                    Err(Unmet::Undetermined) => {}
                    found => {
                        slots[position] = Some(found?);
                        self.spoken_for.extend(slots[position]);
                        may_guess = false;
                    }
                }
            }
            if before.0 == slots {
                self.solve_facts(case, values);
            }
            if before != (slots.clone(), values.0.clone()) {
                continue;
            }
            let missing = (0..slots.len())
                .find(|position| slots[*position].is_none() && hole != Some(*position));
            match (missing, values.0.iter().position(Option::is_none)) {
                (None, None) => return Ok(slots.into_iter().flatten().collect()),
                (_, Some(_)) if slots.is_empty() && !how.may_guess => {
                    return Err(Unmet::Undetermined);
                }
                (Some(_), _) if !may_guess => may_guess = true,
                (_, Some(unknown)) => values.0[unknown] = Some(Term::ZERO),
                (Some(position), None) => {
                    return self.stuck(Gap::unowned(how.within(case.resources[position].1).origin));
                }
            }
        }
    }

    /// Finds values from the calls and the equations of a case.
    fn solve_facts(&mut self, case: &Case, values: &mut Values) {
        for (fact, _) in &case.facts {
            match fact {
                Fact::Rel(Relation::Defined(function), terms)
                    if values.term(&terms[0]).is_none() =>
                {
                    let operands: Option<Vec<Term>> =
                        terms[1..].iter().map(|t| values.term(t)).collect();
                    if let Some(result) =
                        operands.and_then(|operands| self.call(*function, &operands))
                    {
                        values.solve(&terms[0], &result);
                    }
                }
                Fact::Eq(term) => _ = values.solve(term, &Term::ZERO),
                _ => {}
            }
        }
    }

    fn supply(
        &mut self,
        case: &Case,
        position: usize,
        values: &mut Values,
        taken: &[Slot],
        how: Folding,
    ) -> Result<Slot, Unmet> {
        let is_block = matches!(
            case.resources.get(position + 1),
            Some((Resource::Block(..), _))
        );
        let (patterns, (slot, actual)) = match &case.resources[position].0 {
            Resource::Bytes(object) => {
                return self.supply_region((object, is_block), case, values, taken, how);
            }
            Resource::Block(first, size) => {
                let first = values.term(first).ok_or(Unmet::Undetermined)?;
                (std::slice::from_ref(size), self.supply_block(&first, how)?)
            }
            Resource::Predicate(id, patterns) => {
                let wanted = Vec::from_iter(patterns.iter().map(|pattern| values.term(pattern)));
                if wanted.first().is_some_and(Option::is_none) && !how.may_guess {
                    return Err(Unmet::Undetermined);
                }
                let found = match *id {
                    HOLE => self.produce_hole(&wanted, taken, how)?,
                    _ => self.produce(*id, &wanted, taken, how)?,
                };
                (&patterns[..], found)
            }
        };
        patterns
            .iter()
            .zip(&actual)
            .for_each(|(pattern, actual)| _ = values.solve(pattern, actual));
        Ok(slot)
    }
}
