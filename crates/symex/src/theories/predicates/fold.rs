//! Proves a predicate from its definition, and finds on the way the values that it leaves open.

use crashproof_logic::{DefinitionId, Fact, Relation, Resource, Slot, Term, Var};
use crashproof_spec::operator::is_arithmetic;
use crashproof_spec::{Case, Claim, HOLE};

use super::folder::{self, Folded, Folder, Folding, parts};
use super::unfold::{self, ASSERTED, DEEPEST};
use crate::quantifiers::{self, Unmet};
use crate::state::{Alarm, Bindings, Path, mentions};

impl<'p, 'a> Folder<'p, 'a> {
    pub fn new(path: &'p mut Path<'a>) -> Self {
        Self {
            path,
            claimed: Vec::new(),
        }
    }

    /// Finds an instance of a predicate, or makes one. `taken` are spoken for.
    pub fn produce(
        &mut self,
        id: DefinitionId,
        wanted: &[Option<Term>],
        taken: &[Slot],
        how: Folding,
    ) -> Result<Folded, Unmet> {
        let mut instances = unfold::instances(self.path, &self.claimed);
        instances.retain(|(slot, ..)| !taken.contains(slot));
        let own = || instances.iter().filter(|instance| instance.1 == id);
        // An instance that begins at the same pointer is the only one that can hold its memory.
        let is_named = unfold::definition_of(self.path, id)
            .is_some_and(|definition| definition.name.is_some());
        let first = wanted
            .first()
            .filter(|first| is_named && first.as_ref().is_some_and(|f| f.as_constant().is_none()));
        let begins_alike =
            |arguments: &[Term]| first.is_some_and(|first| first.as_ref() == arguments.first());
        let same = own().find(|instance| folder::are_same(self.path, wanted, &instance.2));
        if let Some((slot, _, arguments)) =
            same.or_else(|| own().find(|instance| begins_alike(&instance.2)))
        {
            return Ok((*slot, arguments.clone()));
        }
        for (slot, _, arguments) in instances.iter().filter(|instance| instance.1 == HOLE) {
            if let Some((whole, _)) = parts(arguments)
                && whole.0 == id
                && first.is_some_and(|first| {
                    folder::are_same(self.path, std::slice::from_ref(first), &whole.1)
                })
            {
                return self.apply_wand(*slot, how.depth);
            }
        }
        self.fold(id, wanted, None, how)
    }

    /// With a `hole`, the predicate at that position is left out, and the result says so.
    pub fn fold(
        &mut self,
        id: DefinitionId,
        wanted: &[Option<Term>],
        hole: Option<usize>,
        how: Folding,
    ) -> Result<Folded, Unmet> {
        let Some(definition) = unfold::definition_of(self.path, id).filter(|_| how.depth < DEEPEST)
        else {
            return quantifiers::stuck(self.path, Alarm::unowned(how.origin));
        };
        let mut values = Bindings(wanted.to_vec());
        if values.fact(&definition.guard).is_none() && !how.may_guess {
            return Err(Unmet::Undetermined);
        }
        for var in definition.guard.terms()[0].vars() {
            values.set(var, values.get(var).cloned().unwrap_or_default());
        }
        let so = unfold::decide_side(self.path, definition, &values.known())?;
        let case = definition.side(so);
        values.0.resize(wanted.len() + case.locals as usize, None);
        let outer = self.claimed.len();
        let takes = self.gather(case, &mut values, hole, how);
        self.claimed.truncate(outer);
        let takes = takes?;

        let arguments = values.known();
        for (fact, origin) in &case.facts {
            let how = how.within(*origin);
            let fact = fact.substitute(Var(1), &arguments);
            let unreadable = how.unreadable.filter(|(_, var)| mentions(&fact, *var));
            quantifiers::demand(self.path, &fact, || {
                Alarm::unproved(how.origin, unreadable.map(|u| u.0))
            })?;
        }
        let claim = hole.map_or(Claim::Fold(id, so), |position| {
            Claim::FoldAround(id, so, position)
        });
        let slot = if how.depth == 0 {
            ASSERTED
        } else {
            self.path.free_slots(1)[0]
        };
        folder::apply_spatial(self.path, claim, arguments.clone(), takes, slot, how)?;
        Ok((slot, arguments[..wanted.len()].to_vec()))
    }

    /// The slots of a case's resources. Leaves no value unknown.
    fn gather(
        &mut self,
        case: &Case,
        values: &mut Bindings,
        hole: Option<usize>,
        how: Folding,
    ) -> Result<Vec<Slot>, Unmet> {
        let mut slots: Vec<Option<Slot>> = vec![None; case.resources.len()];
        let mut may_guess = false;
        self.solve_arithmetic(case, values);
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
                        self.claimed.extend(slots[position]);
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
                    return quantifiers::stuck(
                        self.path,
                        Alarm::unowned(how.within(case.resources[position].1).origin),
                    );
                }
            }
        }
    }

    /// Finds first what operators give, since that must not be guessed from the end of a region.
    fn solve_arithmetic(&mut self, case: &Case, values: &mut Bindings) {
        for (fact, _) in &case.facts {
            if let Fact::Rel(Relation::Defined(function), terms) = fact
                && is_arithmetic(*function)
                && let Some(operands) =
                    (terms[1..].iter().map(|it| values.term(it))).collect::<Option<Vec<_>>>()
                && let Some(result) = quantifiers::call(self.path, *function, &operands)
            {
                quantifiers::interpret(self.path);
                let only = self.path.rough_range(&result).single().map(Term::constant);
                values.solve(&terms[0], &only.unwrap_or(result));
                for (other, _) in &case.facts {
                    if let Fact::Eq(term) = other
                        && terms[0].vars().any(|var| mentions(other, var))
                    {
                        values.solve(term, &Term::ZERO);
                    }
                }
            }
        }
    }

    /// Finds values from the calls and the equations of a case.
    fn solve_facts(&mut self, case: &Case, values: &mut Bindings) {
        for (fact, _) in &case.facts {
            match fact {
                Fact::Rel(Relation::Defined(function), terms)
                    if values.term(&terms[0]).is_none() =>
                {
                    let operands: Option<Vec<Term>> =
                        terms[1..].iter().map(|t| values.term(t)).collect();
                    if let Some(result) = operands
                        .and_then(|operands| quantifiers::call(self.path, *function, &operands))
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
        values: &mut Bindings,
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
                    HOLE => self.produce_wand(&wanted, taken, how)?,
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
