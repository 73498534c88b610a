//! A `Never` fact, taken apart. Its terms keep the numbering of its body.

use crashproof_logic::{DefinitionId, Fact, FactId, Relation, Term, Var};

#[derive(Clone)]
pub(super) struct Rule {
    pub id: FactId,
    pub fact: Fact,
    pub count: u32,
    /// Each with its operands and the variable of its result, inner ones first.
    pub calls: Vec<(DefinitionId, Vec<Term>, Var)>,
    /// These never all hold.
    pub literals: Vec<Fact>,
    /// The bound variables that are no results.
    pub free: Vec<Var>,
    /// If it says that an array agrees with an earlier one, the contents of the later.
    pub newer: Option<Term>,
}

impl Rule {
    pub fn of(id: FactId, fact: &Fact) -> Self {
        let Fact::Never(arguments, count, body) = fact else {
            unreachable!("a rule is a `Never`");
        };
        let (mut calls, mut literals) = (Vec::new(), Vec::new());
        for part in body {
            match (part, part.terms().first().and_then(Term::as_var)) {
                (Fact::Rel(Relation::Defined(function), terms), Some(result)) => {
                    calls.push((*function, terms[1..].to_vec(), result));
                }
                _ => literals.push(part.clone()),
            }
        }
        let bound = (0..*count).map(|index| Var(arguments.len() as u32 + 1 + index));
        Self {
            id,
            fact: fact.clone(),
            count: *count,
            free: bound
                .filter(|var| calls.iter().all(|call| call.2 != *var))
                .collect(),
            calls,
            literals,
            newer: None,
        }
    }

    /// A value for each variable of the body that has one yet.
    pub fn unbound(&self) -> Values {
        let arguments = self.fact.terms().iter().cloned().map(Some);
        Values(arguments.chain((0..self.count).map(|_| None)).collect())
    }

    /// Those operands of its calls that mention only its arguments.
    pub fn operands(&self) -> impl Iterator<Item = Term> {
        let values = self.unbound();
        let all = self.calls.iter().flat_map(|call| &call.1);
        all.filter_map(move |operand| values.term(operand))
    }
}

/// The values of variables 1, 2, ..., as far as they are known.
#[derive(Clone, Debug)]
pub(in crate::path) struct Values(pub Vec<Option<Term>>);

impl Values {
    pub fn get(&self, var: Var) -> Option<&Term> {
        self.0[var.0 as usize - 1].as_ref()
    }

    pub fn set(&mut self, var: Var, value: Term) {
        self.0[var.0 as usize - 1] = Some(value);
    }

    /// With 0 for those that are not.
    pub fn known(&self) -> Vec<Term> {
        self.0
            .iter()
            .map(|value| value.clone().unwrap_or_default())
            .collect()
    }

    pub fn term(&self, pattern: &Term) -> Option<Term> {
        let is_known = pattern.vars().all(|var| self.get(var).is_some());
        is_known.then(|| pattern.replace(|var| self.get(var).cloned()))
    }

    pub fn fact(&self, pattern: &Fact) -> Option<Fact> {
        let is_known = pattern.terms().iter().all(|term| self.term(term).is_some());
        is_known.then(|| pattern.map(|term| self.term(term).expect("it is known")))
    }

    /// If a pattern has one unknown: that, its factor, and what the two must multiply to for the
    /// pattern to be `actual`.
    pub fn isolate(
        &self,
        pattern: &Term,
        actual: &Term,
    ) -> Option<(Var, crashproof_logic::Int, Term)> {
        let mut unknown = pattern
            .coefficients()
            .iter()
            .filter(|(var, _)| self.get(*var).is_none());
        let ((var, factor), None) = (unknown.next()?, unknown.next()) else {
            return None;
        };
        let rest = self.term(&(pattern - Term::var(*var) * factor))?;
        Some((*var, factor.abs(), (actual - rest) * &factor.signum()))
    }

    /// Gives the one unknown of a pattern the value that makes it `actual`, if the spelling shows one.
    pub fn solve(&mut self, pattern: &Term, actual: &Term) -> bool {
        let found = self
            .isolate(pattern, actual)
            .filter(|(_, factor, all)| all.divisible(factor));
        let value = found.and_then(|(var, factor, all)| Some((var, all.divide(&factor)?)));
        value.map(|(var, value)| self.set(var, value)).is_some()
    }
}
