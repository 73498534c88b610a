//! What the parser makes.

use crashproof_spec::Span;

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

/// Such as `unsigned char` or `struct node`, and a count of stars.
#[derive(Clone, Debug)]
pub(crate) struct TypeName {
    pub words: Name,
    pub stars: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub kind: TypeName,
    pub name: Name,
    pub is_array: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Number(i128),
    Name(String),
    Call(Name, Vec<Expr>),
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Choice(Box<Expr>, Box<Expr>, Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Member(Box<Expr>, Name),
    Cast(TypeName, Box<Expr>),
    SizeOfType(TypeName),
    Forall(Vec<Binder>, Box<Expr>),
    Exists(Vec<Binder>, Box<Expr>),
}

#[derive(Debug)]
pub(crate) struct Item {
    pub kind: ItemKind,
    pub span: Span,
    /// For a part of the library, its Rocq module.
    pub module: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) enum ItemKind {
    /// The level, and whether the functions that have hints are left out.
    Optimize(String, bool),
    Ghost(Binder),
    /// Without a body, it is defined in Rocq.
    Logic(Signature, Option<Expr>),
    Predicate(Signature, Expr),
    Lemma(Lemma),
    Function(Function),
}

#[derive(Debug)]
pub(crate) struct Signature {
    pub name: Name,
    pub parameters: Vec<Binder>,
}

#[derive(Debug)]
pub(crate) struct Lemma {
    pub signature: Signature,
    pub is_automatic: bool,
    pub requires: Vec<Expr>,
    pub ensures: Vec<Expr>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: Name,
    pub is_modular: bool,
    pub given: Vec<Binder>,
    pub requires: Vec<Expr>,
    pub ensures: Vec<Expr>,
    /// Invariants of each of its loops, and of each join that has hints.
    pub always: Vec<Expr>,
    pub decreases: Option<Expr>,
    pub paths: Option<usize>,
    pub ghosts: Vec<(Binder, Option<Expr>)>,
    pub heads: Vec<Head>,
    pub points: Vec<(Where, Vec<Statement>)>,
}

/// The hints of a loop, or of each place in some lines where paths meet.
#[derive(Debug)]
pub(crate) struct Head {
    pub at: Where,
    pub invariants: Vec<Expr>,
    /// They run once the invariants are known.
    pub statements: Vec<Statement>,
    pub paths: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Where {
    pub kind: WhereKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum WhereKind {
    /// Of a loop, from 1.
    Ordinal(usize),
    /// Source text, and which of its occurrences.
    Text(String, Option<usize>),
    /// The same, for the place just before it where paths meet.
    Join(String, Option<usize>),
    /// The first and the last, by number.
    Lines(usize, usize),
    Entry,
    Return,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Assert(Expr),
    Assign(Expr, Expr),
    Use(Expr),
    Split(Expr),
}

impl ItemKind {
    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Optimize(..) | Self::Function(_) => None,
            Self::Ghost(binder) => Some(&binder.name),
            Self::Logic(signature, _)
            | Self::Predicate(signature, _)
            | Self::Lemma(Lemma { signature, .. }) => Some(&signature.name),
        }
    }
}

impl Expr {
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Number(_) | ExprKind::Name(_) | ExprKind::SizeOfType(_) => Vec::new(),
            ExprKind::Call(_, arguments) => arguments.iter().collect(),
            ExprKind::Unary(_, a)
            | ExprKind::Member(a, _)
            | ExprKind::Cast(_, a)
            | ExprKind::Forall(_, a)
            | ExprKind::Exists(_, a) => vec![a],
            ExprKind::Binary(_, a, b) | ExprKind::Index(a, b) => vec![a, b],
            ExprKind::Choice(a, b, c) => vec![a, b, c],
        }
    }

    pub fn calls(&self, name: &str) -> bool {
        matches!(&self.kind, ExprKind::Call(own, _) if own.text == name)
            || self.children().iter().any(|child| child.calls(name))
    }
}
