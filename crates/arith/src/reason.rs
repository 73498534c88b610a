//! Why an inequality holds, and how that becomes a [`Refutation`].
//!
//! Derived facts get no number until a refutation is written, and it holds only those it uses.

use std::rc::Rc;

use crashproof_logic::{FactId, Int, Refutation, Term};

/// A combination of premises that adds up to exactly the term that it shows to be at least 0.
#[derive(Clone, Default)]
pub(crate) struct Reason(Rc<[(Premise, Int)]>);

/// A fact that a refutation can cite. Derived ones are told apart by their address.
#[derive(Clone)]
pub(crate) enum Premise {
    Given(FactId),
    Derived(Rc<Derivation>),
}

pub(crate) enum Derivation {
    /// The assumption of an enclosing case split.
    Case,
    /// A term that is at least 0, divided and rounded down.
    Cut(Reason, Int),
    /// From `t != 0` and a reason for `t >= 0` follows `t - 1 >= 0`; the same for `-t`.
    Strict {
        unequal: Premise,
        negated: bool,
        weak: Reason,
    },
}

impl PartialEq for Premise {
    fn eq(&self, other: &Premise) -> bool {
        match (self, other) {
            (Premise::Given(a), Premise::Given(b)) => a == b,
            (Premise::Derived(a), Premise::Derived(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl From<Derivation> for Premise {
    fn from(derivation: Derivation) -> Premise {
        Premise::Derived(Rc::new(derivation))
    }
}

impl Reason {
    pub(crate) fn of(premise: impl Into<Premise>) -> Reason {
        Reason(Rc::new([(premise.into(), Int::ONE)]))
    }

    pub(crate) fn sum<'a>(parts: impl IntoIterator<Item = (&'a Reason, Int)>) -> Reason {
        let mut sum: Vec<(Premise, Int)> = Vec::new();
        for (reason, factor) in parts {
            for (premise, multiplier) in reason.0.iter() {
                let product = multiplier * &factor;
                match sum.iter_mut().find(|(known, _)| known == premise) {
                    Some((_, total)) => *total += product,
                    None => sum.push((premise.clone(), product)),
                }
            }
        }
        sum.retain(|(_, multiplier)| !multiplier.is_zero());
        Reason(sum.into())
    }

    pub(crate) fn times(&self, factor: Int) -> Reason {
        Reason::sum([(self, factor)])
    }

    pub(crate) fn plus(&self, other: &Reason) -> Reason {
        Reason::sum([(self, Int::ONE), (other, Int::ONE)])
    }

    pub(crate) fn cut(self, divisor: &Int) -> Reason {
        if divisor.is_one() {
            return self;
        }
        Reason::of(Derivation::Cut(self, divisor.clone()))
    }

    fn uses(&self, wanted: &Premise, seen: &mut Vec<Premise>) -> bool {
        self.0.iter().any(|(premise, _)| match premise {
            _ if premise == wanted => true,
            Premise::Derived(derivation) if !seen.contains(premise) => {
                seen.push(premise.clone());
                derivation
                    .source()
                    .is_some_and(|source| source.uses(wanted, seen))
            }
            _ => false,
        })
    }
}

impl Derivation {
    fn source(&self) -> Option<&Reason> {
        match self {
            Derivation::Case => None,
            Derivation::Cut(source, _) | Derivation::Strict { weak: source, .. } => Some(source),
        }
    }
}

/// How a search divides the integers in two.
pub(crate) enum Fork {
    Split(Term),
    /// The fact that the term is not 0.
    Apart(Premise, Term),
}

impl Fork {
    /// The terms that are at least 0 in the first and in the second case.
    pub(crate) fn cases(&self) -> [Term; 2] {
        match self {
            Fork::Split(term) => [term.clone(), -term - 1],
            Fork::Apart(_, term) => [term - 1, -term - 1],
        }
    }
}

/// A refutation whose facts are not numbered yet.
pub(crate) enum Argument {
    /// A reason for a negative constant.
    Absurd(Reason),
    Cases(Fork, Box<[(Premise, Argument); 2]>),
}

impl Argument {
    pub(crate) fn uses(&self, premise: &Premise) -> bool {
        match self {
            Argument::Absurd(reason) => reason.uses(premise, &mut Vec::new()),
            Argument::Cases(_, cases) => cases.iter().any(|(_, case)| case.uses(premise)),
        }
    }

    /// Writes the refutation, whose first assumption will get the number `next`.
    pub(crate) fn write(&self, next: FactId) -> Refutation {
        Writer {
            next,
            assumed: Vec::new(),
        }
        .argument(self)
    }
}

struct Writer {
    next: FactId,
    /// The facts in scope from `next` on.
    assumed: Vec<Premise>,
}

impl Writer {
    fn argument(&mut self, argument: &Argument) -> Refutation {
        let scope = self.assumed.len();
        match argument {
            Argument::Absurd(reason) => {
                self.derive(reason);
                let mut rest = Refutation::Farkas(lowest_terms(self.cite(reason)));
                while self.assumed.len() > scope {
                    rest = self.discharge(rest);
                }
                rest
            }
            Argument::Cases(fork, cases) => {
                let [first, second] = cases.each_ref().map(|(premise, case)| {
                    self.assumed.push(premise.clone());
                    let refutation = self.argument(case);
                    self.assumed.truncate(scope);
                    Box::new(refutation)
                });
                match fork {
                    Fork::Split(term) => Refutation::Split(term.clone(), first, second),
                    Fork::Apart(fact, _) => Refutation::Apart(self.number(fact), first, second),
                }
            }
        }
    }

    /// Brings the derived premises of `reason` into scope, each after those it rests on.
    fn derive(&mut self, reason: &Reason) {
        for (premise, _) in reason.0.iter() {
            if let Premise::Derived(derivation) = premise
                && !self.assumed.contains(premise)
            {
                self.derive(
                    derivation
                        .source()
                        .expect("a case is used inside its split"),
                );
                self.assumed.push(premise.clone());
            }
        }
    }

    /// Puts the step that derives the last premise in scope before `rest`.
    fn discharge(&mut self, rest: Refutation) -> Refutation {
        let Some(Premise::Derived(derivation)) = self.assumed.pop() else {
            unreachable!("only derived premises are assumed");
        };
        let rest = Box::new(rest);
        match &*derivation {
            Derivation::Case => unreachable!("a case is discharged by its split"),
            Derivation::Cut(source, divisor) => {
                Refutation::Cut(self.cite(source), divisor.clone(), rest)
            }
            Derivation::Strict {
                unequal,
                negated,
                weak,
            } => {
                let mut clash = self.cite(weak);
                clash.push((FactId(self.next.0 + self.assumed.len() as u32), Int::ONE));
                let clash = Box::new(Refutation::Farkas(clash));
                let (above, below) = if *negated {
                    (clash, rest)
                } else {
                    (rest, clash)
                };
                Refutation::Apart(self.number(unequal), above, below)
            }
        }
    }

    fn number(&self, premise: &Premise) -> FactId {
        if let Premise::Given(id) = premise {
            return *id;
        }
        let position = self.assumed.iter().position(|known| known == premise);
        FactId(self.next.0 + position.expect("a premise is derived before its use") as u32)
    }

    fn cite(&self, reason: &Reason) -> Vec<(FactId, Int)> {
        reason
            .0
            .iter()
            .map(|(premise, k)| (self.number(premise), k.clone()))
            .collect()
    }
}

/// The kernel multiplies small numbers much faster.
fn lowest_terms(mut combination: Vec<(FactId, Int)>) -> Vec<(FactId, Int)> {
    let gcd = combination.iter().fold(Int::ZERO, |gcd, (_, k)| gcd.gcd(k));
    for (_, multiplier) in &mut combination {
        *multiplier /= &gcd;
    }
    combination
}
