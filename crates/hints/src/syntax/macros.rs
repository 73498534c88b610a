//! The macros of the program. One expands where an operand may stand, and as if it and each of its
//! arguments were in parentheses.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use crashproof_spec::Span;

use super::token::{Token, tokens};
use super::tree::Expr;

/// Of tokens and copied operands, in a whole file.
const MOST_WORK: usize = 200_000;

#[derive(Clone, PartialEq)]
struct Macro {
    parameters: Option<Vec<String>>,
    body: String,
}

/// By name. One that two sources define in different ways is missing.
#[derive(Clone, Default)]
pub(super) struct Macros(Arc<BTreeMap<String, Macro>>);

fn definition(line: &str) -> Option<(&str, Macro)> {
    let rest = line.strip_prefix("#define ")?;
    let (name, rest) = rest.split_at(rest.find([' ', '(']).unwrap_or(rest.len()));
    let listed = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let names = |list: &str| Vec::from_iter(list.split_terminator(',').map(|it| it.trim().into()));
    let defined = Macro {
        parameters: listed.map(|(list, _)| names(list)),
        body: listed.map_or(rest, |(_, body)| body).trim().to_owned(),
    };
    Some((name, defined))
}

impl Macros {
    /// From lines as a preprocessor lists them. The names in `taken` keep their meaning.
    pub fn read<'t>(text: &str, taken: impl Iterator<Item = &'t str>) -> Self {
        let (mut all, mut unclear) = (
            BTreeMap::new(),
            BTreeSet::from_iter(taken.map(String::from)),
        );
        for (name, defined) in text.lines().filter_map(definition) {
            if (all.insert(name.to_owned(), defined.clone())).is_some_and(|other| other != defined)
            {
                unclear.insert(name.to_owned());
            }
        }
        all.retain(|name, _| !unclear.contains(name));
        Self(Arc::new(all))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}

/// What a parser knows of macros, in a file or in the body of one.
#[derive(Clone, Default)]
pub(super) struct Expansion {
    macros: Macros,
    /// The macros that are being expanded, and the names that the hints have bound.
    pub hidden: Vec<String>,
    arguments: Vec<(String, Expr)>,
    work: Rc<Cell<usize>>,
}

fn size_of(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size_of).sum::<usize>()
}

impl Expansion {
    pub fn of(macros: &Macros) -> Self {
        Self {
            macros: macros.clone(),
            ..Self::default()
        }
    }

    fn spend(&self, work: usize) -> Option<()> {
        self.work.set(self.work.get() + work);
        (self.work.get() <= MOST_WORK).then_some(())
    }

    pub fn argument(&self, name: &str) -> Option<Expr> {
        let (_, expr) = self.arguments.iter().find(|(other, _)| other == name)?;
        self.spend(size_of(expr)).map(|()| expr.clone())
    }

    /// The body of a macro that is used at `span`, and what holds within it.
    pub fn enter(
        &self,
        name: &str,
        arguments: Option<&[Expr]>,
        span: Span,
    ) -> Option<(Vec<(Token, Span)>, Self)> {
        let is_hidden = self.hidden.iter().any(|other| other == name);
        let Macro { parameters, body } = self.macros.0.get(name).filter(|_| !is_hidden)?;
        (parameters.as_ref().map(Vec::len) == arguments.map(<[Expr]>::len)).then_some(())?;
        let body = tokens(body, 0).ok()?;
        self.spend(body.len())?;
        let values = arguments.into_iter().flatten().cloned();
        let inner = Self {
            macros: self.macros.clone(),
            hidden: [&self.hidden[..], &[name.to_owned()]].concat(),
            arguments: parameters.iter().flatten().cloned().zip(values).collect(),
            work: Rc::clone(&self.work),
        };
        Some((body.into_iter().map(|(it, _)| (it, span)).collect(), inner))
    }
}
