//! Expressions: those of C without side effects, and ACSL's implications, quantifiers and chains of
//! comparisons.

use crashproof_spec::{Problem, Span};

use super::parse::{Parsed, Parser};
use super::token::Token;
use super::tree::{Expr, ExprKind, Name};

/// Each operator of a chain counts, since the tree is as deep.
const DEEPEST: u32 = 100;

/// From the loosest to the tightest. Unlike in C, `&`, `^` and `|` bind more tightly than a comparison.
const OPERATORS: [&[&str]; 12] = [
    &["<==>"],
    &["==>"],
    &["||"],
    &["&&"],
    &["without"],
    COMPARISONS,
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const COMPARISONS: &[&str] = &["==", "!=", "<=", ">=", "<", ">"];

fn binary(operator: &'static str, a: Expr, b: Expr) -> Expr {
    Expr {
        span: a.span.to(b.span),
        kind: ExprKind::Binary(operator, Box::new(a), Box::new(b)),
    }
}

impl Parser {
    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        let message = format!("an expression may be nested or chained {DEEPEST} deep");
        let problem =
            || Problem::new(self.here(), message).help("name a part of it as a predicate");
        (self.depth <= DEEPEST).then_some(()).ok_or_else(problem)
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let depth = self.depth;
        self.deepen()?;
        let expr = read(self);
        self.depth = depth;
        expr
    }

    fn since(&self, first: Span, kind: ExprKind) -> Expr {
        let span = first.to(self.previous());
        Expr { kind, span }
    }

    pub fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let test = parser.operation(0)?;
            if !parser.eat("?") {
                return Ok(test);
            }
            let (first, yes) = (test.span, parser.expression()?);
            parser.expect(":")?;
            let kind = ExprKind::Choice(test.into(), yes.into(), parser.expression()?.into());
            Ok(parser.since(first, kind))
        })
    }

    /// The next operator and its level, unless it is looser than `least`.
    fn operator(&self, least: usize) -> Option<(&'static str, usize)> {
        let mut levels = OPERATORS.iter().zip(0..).skip(least);
        levels.find_map(|(signs, level)| Some((*signs.iter().find(|s| self.sees(0, s))?, level)))
    }

    fn operation(&mut self, least: usize) -> Parsed<Expr> {
        let depth = self.depth;
        let (mut left, mut compared) = (self.unary()?, None);
        while let Some((operator, level)) = self.operator(least) {
            self.skip();
            self.deepen()?;
            let right = self.operation(level + usize::from(operator != "==>"))?;
            let is_comparison = COMPARISONS.contains(&operator);
            let previous = std::mem::replace(&mut compared, is_comparison.then(|| right.clone()));
            left = match previous.filter(|_| is_comparison) {
                Some(middle) => binary("&&", left, binary(operator, middle, right)),
                None => binary(operator, left, right),
            };
        }
        self.depth = depth;
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let first = self.here();
        let mut signs = ["!", "~", "-", "*", "&", "sizeof"].into_iter();
        let kind = if self.sees(0, "sizeof") && self.sees(1, "(") && self.sees_type(2) {
            self.skip();
            ExprKind::SizeOfType(self.enclosed(Self::type_name)?)
        } else if let Some(sign) = signs.find(|sign| self.eat(sign)) {
            ExprKind::Unary(sign, self.nested(Self::unary)?.into())
        } else if self.sees(0, "(") && self.sees_type(1) {
            let kind = self.enclosed(Self::type_name)?;
            ExprKind::Cast(kind, self.nested(Self::unary)?.into())
        } else if self.eat("\\forall") {
            ExprKind::Forall(self.binders()?, self.expression()?.into())
        } else if self.eat("\\exists") {
            ExprKind::Exists(self.binders()?, self.expression()?.into())
        } else {
            return self.nested(Self::postfix);
        };
        Ok(self.since(first, kind))
    }

    fn enclosed<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let inner = read(self)?;
        self.expect(")").map(|()| inner)
    }

    fn postfix(&mut self) -> Parsed<Expr> {
        let (first, mut expr) = (self.here(), self.primary()?);
        loop {
            let kind = if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                ExprKind::Index(expr.into(), index.into())
            } else if self.eat(".") {
                ExprKind::Member(expr.into(), self.name()?)
            } else if self.eat("->") {
                let (span, kind) = (expr.span, ExprKind::Unary("*", expr.into()));
                ExprKind::Member(Expr { kind, span }.into(), self.name()?)
            } else {
                return Ok(expr);
            };
            self.deepen()?;
            expr = self.since(first, kind);
        }
    }

    /// The body of the macro that has just been read, if that is an expression.
    fn expanded(&self, name: &Name, arguments: Option<&[Expr]>) -> Option<ExprKind> {
        let span = name.span.to(self.previous());
        let (body, inner) = self.expansion.enter(&name.text, arguments, span)?;
        let mut parser = Parser::new(body, self.depth, inner);
        let expr = parser.expression().ok()?;
        (*parser.peek(0) == Token::End).then_some(expr.kind)
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let first = self.here();
        let kind = match *self.peek(0) {
            Token::Number(value) => {
                self.skip();
                ExprKind::Number(value)
            }
            Token::Word(_) => match (self.name()?, self.eat("(")) {
                (name, true) => {
                    let arguments = self.list(")", Self::expression)?;
                    let expanded = self.expanded(&name, Some(&arguments));
                    expanded.unwrap_or(ExprKind::Call(name, arguments))
                }
                (name, false) => match self.expansion.argument(&name.text) {
                    Some(argument) => return Ok(argument),
                    None => (self.expanded(&name, None)).unwrap_or(ExprKind::Name(name.text)),
                },
            },
            Token::Sign("(") => self.enclosed(Self::expression)?.kind,
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.since(first, kind))
    }
}
