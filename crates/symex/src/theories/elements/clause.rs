//! How a fact about all elements is spelled.
//!
//! The arguments of its `Never` are the run's contents, its length, and a sum of the path's values. A
//! counterexample is an index and two numbers for each field: its value, and how many spans below its
//! bytes that lies. The body begins with the reads, and ends with the case and the opposite of the claim.

use crashproof_logic::{
    Fact, FactId, Int, Note, Relation, Saying, Term, Var, between, instantiate, le, reads,
};

use crate::quantifiers::runs::facts_about;
use crate::state::{Array, Field, Path, mentions};

const CONTENTS: Var = Var(1);
const LENGTH: Var = Var(2);
const REST: Var = Var(3);
const INDEX: Var = Var(4);

fn value_of(position: usize) -> Var {
    INDEX.advance(1 + 2 * position as u32)
}

/// What is to hold of each element that is in some case.
pub struct Claim {
    /// Stands for the index, and the next variables for the array's fields. Earlier ones are the path's.
    pub index: Var,
    pub case: Option<Fact>,
    pub fact: Fact,
}

impl Claim {
    /// As a fact about the run of a note.
    pub fn about(&self, array: &Array, run: &Note) -> Option<Fact> {
        let Saying::Contents(contents, origin) = &run.says else {
            return None;
        };
        let variable = |field: usize| self.index.advance(1 + field as u32);
        let facts = || self.case.iter().chain([&self.fact]);
        let is_used = |field: &usize| facts().any(|it| mentions(it, variable(*field)));
        let mut used = Vec::from_iter((0..array.fields.len()).filter(is_used));
        if used.is_empty() {
            used.push(0);
        }
        let renamed = |var: Var| match used.iter().position(|it| variable(*it) == var) {
            Some(position) => Some(value_of(position).into()),
            None => Some(INDEX.into()),
        };
        let rest = self.fact.terms()[0].substitute(self.index, &[]);
        let claim = (self.fact).map(|term| (term - &rest).replace(renamed) + Term::var(REST));
        let case = self.case.as_ref().unwrap_or(&Fact::Ge(Term::ZERO)).clone();

        let element = Term::var(INDEX) * &array.stride();
        let (mut body, mut ranges) = (Vec::new(), vec![Fact::Ge(INDEX.into())]);
        ranges.push(le(&(&element + array.stride()), &LENGTH.into()));
        for (position, field) in used.iter().map(|it| &array.fields[*it]).enumerate() {
            let (value, view) = (Term::var(value_of(position)), field.view());
            let mut bytes = value.clone();
            if field.signed {
                bytes = bytes + Term::var(value_of(position).advance(1)) * view.span();
                ranges.extend(between(0, &bytes, view.span() - 1));
            }
            let highest = view.lowest() + view.span() - 1;
            ranges.extend(between(view.lowest(), &value, highest));
            let place = field.address(&element);
            body.push(reads(field.size.into(), &CONTENTS.into(), &place, &bytes));
        }
        body.extend(ranges);
        body.extend([case.map(|it| it.replace(renamed)), claim.opposite()?]);
        let arguments = vec![contents.clone(), &run.until - origin, rest];
        Some(Fact::Never(arguments, 1 + 2 * used.len() as u32, body))
    }
}

/// A fact about all elements, taken apart again.
#[derive(Clone)]
pub struct Clause {
    pub arguments: Vec<Term>,
    pub body: Vec<Fact>,
    pub stride: Int,
    pub fields: Vec<Field>,
}

impl Clause {
    pub fn of(fact: &Fact) -> Option<Self> {
        let Fact::Never(arguments, _, body) = fact else {
            return None;
        };
        let field = |fact: &Fact| match fact {
            Fact::Rel(Relation::Reads(size), terms) => Some(Field {
                offset: terms[1].offset().to_u32()?,
                size: *size as u8,
                signed: terms[2].as_var().is_none(),
            }),
            _ => None,
        };
        let fields = Vec::from_iter(body.iter().map_while(field));
        fields.first()?;
        Some(Self {
            arguments: arguments.clone(),
            stride: body[0].terms()[1].coefficient(INDEX),
            body: body.clone(),
            fields,
        })
    }

    /// The like fact with other arguments.
    pub fn with(&self, arguments: Vec<Term>) -> Fact {
        let count = 1 + 2 * self.fields.len() as u32;
        Fact::Never(arguments, count, self.body.clone())
    }

    pub fn rest(&self) -> &Term {
        &self.arguments[2]
    }

    /// Its case and its claim, for the element that has this index and these values in its fields.
    pub fn instance(&self, index: &Term, values: &[Term]) -> [Fact; 2] {
        let found = values.iter().flat_map(|it| [it.clone(), Term::ZERO]);
        let all = self.arguments.iter().chain([index]).cloned().chain(found);
        let facts = instantiate(&self.body[self.body.len() - 2..], &Vec::from_iter(all));
        let claim = facts[1].opposite().expect("a claim is arithmetic");
        [facts[0].clone(), claim]
    }

    /// The fields of which its claim speaks, each with its factor there.
    pub fn subjects(&self) -> impl Iterator<Item = (&Field, Int)> {
        let excess = &self.body[self.body.len() - 1].terms()[0];
        let factors = (0..).map(|position| -excess.coefficient(value_of(position)));
        self.fields.iter().zip(factors).filter(|it| !it.1.is_zero())
    }
}

pub fn clauses_of<'p>(path: &'p Path, run: &'p Note) -> impl Iterator<Item = (FactId, Clause)> {
    facts_about(path, run).filter_map(|(id, fact)| Some((id, Clause::of(fact)?)))
}
