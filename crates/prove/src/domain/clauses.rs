//! What a label says of all elements of a run.
//!
//! The index and the fields of one element get *summary variables*, which follow the parameters. Their
//! templates are bounded on a sample of each part of each path, first for all elements, and then for
//! each value of a tag and for each pointer that is not null.

use crashproof_logic::{Fact, Int, Slot, Term, Var, equal};
use crashproof_symex::state::{Array, anchor};
use crashproof_symex::theories::elements::{Claim, Sample};

use super::bounds::{Bounds, rounded};
use super::elements::MOST_TAG_VALUES;
use super::templates::Templates;

const MOST_TAGS: usize = 2;
/// If a field may exceed a limit by more, their order is an accident.
const LARGEST_EXCESS: i128 = 16;

/// A sample, with what its path passes to the label.
pub struct Evidence<'e, 'a> {
    pub sample: Sample<'a>,
    pub arguments: &'e [Term],
    /// Whether bounds have had their chance to grow, and this one is from before.
    pub is_settled: bool,
}

pub struct Summary<'s> {
    pub array: &'s Array,
    /// The first parameter, and the first variable after them.
    pub base: Var,
    pub index: Var,
    /// The values and landmarks with which fields are compared.
    pub limits: &'s [Term],
    /// The start of each object at the label.
    pub starts: &'s [(Slot, Term)],
}

/// The elements in one case.
struct Case<'c, 'e, 'a> {
    evidence: &'c [Evidence<'e, 'a>],
    /// For each field, the object into which it points in all of them.
    objects: Vec<Option<&'c (Slot, Term)>>,
}

impl Summary<'_> {
    fn field(&self, number: usize) -> Term {
        self.index.advance(1 + number as u32).into()
    }

    /// Of a field that is a pointer.
    fn offset(&self, number: usize) -> Term {
        self.field(self.array.fields.len() + number)
    }

    /// The first variable that is none of these.
    pub fn unused(&self) -> Var {
        self.index.advance(1 + 2 * self.array.fields.len() as u32)
    }

    fn case<'c, 'e, 'a>(&'c self, evidence: &'c [Evidence<'e, 'a>]) -> Case<'c, 'e, 'a> {
        let object = |number: usize| {
            let mut each = evidence.iter().map(|Evidence { sample, .. }| {
                Some(anchor(&sample.path.state.memory, &sample.values[number])?.0)
            });
            let slot = each
                .next()?
                .filter(|first| each.all(|it| it == Some(*first)))?;
            self.starts.iter().find(|it| it.0 == slot)
        };
        let objects = (0..self.array.fields.len()).map(object).collect();
        Case { evidence, objects }
    }

    /// A term over the parameters and the summary variables, as one sample has it.
    fn on_sample(
        &self,
        term: &Term,
        case: &Case,
        Evidence {
            sample, arguments, ..
        }: &Evidence,
    ) -> Term {
        let offsets = sample
            .values
            .iter()
            .zip(&case.objects)
            .map(|(value, object)| {
                object.map_or(Term::ZERO, |it| value - &sample.path.object(it.0).start)
            });
        let own = [&sample.index].into_iter().chain(&sample.values).cloned();
        let all = arguments.iter().cloned().chain(own).chain(offsets);
        term.substitute(self.base, &Vec::from_iter(all))
    }

    /// A bound that grows once it is settled is given up, unless it still gives an order.
    fn bound(&self, case: &Case, direction: &Term, useful: &Int) -> Option<Int> {
        let (mut settled, mut most) = (None, None);
        let is_relative = direction.vars().any(|var| var <= self.index);
        let useful = &if is_relative {
            useful.clone().min(LARGEST_EXCESS.into())
        } else {
            useful.clone()
        };
        for evidence in case.evidence {
            let term = self.on_sample(direction, case, evidence);
            let own = rounded(evidence.sample.path.greatest(&term)?);
            most = most.max(Some(Some(own).filter(|it| it <= useful)?));
            if evidence.is_settled {
                settled.clone_from(&most);
            }
        }
        match most? {
            most if settled.is_none_or(|it| it == most) => Some(most),
            most => Some(most.max(-Int::ONE)).filter(|it| *it <= 1),
        }
    }

    /// States what holds in a case and does not follow from `bounds` yet.
    fn conclude(&self, case: &Case, bounds: &mut Bounds) -> Vec<Fact> {
        let mut bound = |direction: &Term, useful: &Int| self.bound(case, direction, useful);
        let may_point = |number: usize| {
            let mut samples = case.evidence.iter().map(|it| &it.sample);
            samples.any(|it| anchor(&it.path.state.memory, &it.values[number]).is_some())
        };
        let (mut templates, mut values) = (Templates::default(), Vec::new());
        for (number, object) in case.objects.iter().enumerate() {
            match object {
                Some(_) => values.push(self.offset(number)),
                None if may_point(number) => {}
                None => values.push(self.field(number)),
            }
        }
        values.iter().for_each(|it| templates.add_both(it));
        bounds.add_values(templates.take(), &mut bound);
        for field in (0..case.objects.len()).map(|it| self.field(it)) {
            let is_nonzero = |it: &Evidence| {
                it.sample
                    .path
                    .holds(&Fact::Ne(self.on_sample(&field, case, it)))
            };
            if values.contains(&field)
                && bounds.may_be_zero(&field)
                && case.evidence.iter().all(is_nonzero)
            {
                bounds.add(Fact::Ne(field));
            }
        }
        // A field that has no bound of its own has none by another value.
        values.retain(|it| {
            bounds
                .facts
                .iter()
                .any(|fact| fact.terms()[0].with_offset(0) == -it)
        });
        let limits = [self.limits, &[self.index.into()]].concat();
        templates.add_limits(&values, &limits);
        bounds.add_relations(templates.take(), true, &mut bound);

        let as_pointer = |var: Var| {
            let number = (0..case.objects.len()).find(|it| self.offset(*it) == var.into())?;
            Some(self.field(number) - &case.objects[number]?.1)
        };
        let facts = std::mem::take(&mut bounds.facts);
        Vec::from_iter(
            facts
                .iter()
                .map(|fact| fact.map(|it| it.replace(as_pointer))),
        )
    }

    /// The cases that may have more to say than all elements together.
    fn cases(&self, all: &Case, bounds: &Bounds) -> Vec<Fact> {
        let numbers = || (0..all.objects.len()).filter(|it| all.objects[*it].is_none());
        let tag = |number: usize| {
            let (field, (low, high)) = (self.field(number), bounds.range(&self.field(number))?);
            let is_tag = all.objects.len() > 1 && (1..MOST_TAG_VALUES).contains(&(high - low));
            is_tag.then(|| (low..=high).map(move |it| equal(&field, &Term::constant(it))))
        };
        let may_be_null = |number: &usize| {
            self.array.fields[*number].size == 8
                && bounds
                    .range(&self.field(*number))
                    .is_none_or(|it| it.1 > i128::from(u32::MAX))
        };
        let pointers = numbers()
            .filter(may_be_null)
            .map(|it| Fact::Ne(self.field(it)));
        numbers()
            .filter_map(tag)
            .take(MOST_TAGS)
            .flatten()
            .chain(pointers)
            .collect()
    }

    /// `bounds` know the rest of the label.
    pub fn claims(&self, evidence: &[Evidence], mut bounds: Bounds) -> Vec<Claim> {
        let claim = |case: Option<&Fact>, fact| Claim {
            index: self.index,
            case: case.cloned(),
            fact,
        };
        if evidence.is_empty() {
            return vec![claim(None, Fact::Ge(Term::constant(-1)))];
        }
        bounds.suppose(Fact::Ge(self.index.into()));
        for (number, view) in self.array.fields.iter().map(|it| it.view()).enumerate() {
            let above = self.field(number) - view.lowest();
            bounds.suppose(Fact::Ge(-&above + (view.span() - 1)));
            bounds.suppose(Fact::Ge(above));
        }
        let all = self.case(evidence);
        let facts = self.conclude(&all, &mut bounds);
        let mut claims = Vec::from_iter(facts.into_iter().map(|it| claim(None, it)));
        for condition in self.cases(&all, &bounds) {
            let given = Vec::from_iter(evidence.iter().filter_map(|it| {
                let own = condition.map(|term| self.on_sample(term, &all, it));
                Some(Evidence {
                    sample: it.sample.given(self.array, own)?,
                    ..*it
                })
            }));
            let (case, is_tag) = (self.case(&given), matches!(condition, Fact::Eq(_)));
            if given.is_empty() {
                claims.extend(condition.opposite().map(|it| claim(None, it)));
            } else if is_tag || case.objects != all.objects {
                let mut bounds = bounds.clone();
                bounds.suppose(condition.clone());
                let facts = self.conclude(&case, &mut bounds);
                claims.extend(facts.into_iter().map(|it| claim(Some(&condition), it)));
            }
        }
        claims
    }
}
