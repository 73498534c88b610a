//! Declarations, and the clauses of functions.

use crashproof_spec::{Problem, Span};

use super::macros::{Expansion, Macros};
use super::token::{Token, tokens};
use super::tree::{
    Binder, Expr, Function, Head, Item, ItemKind, Lemma, Name, Signature, Statement, TypeName,
    Where, WhereKind,
};

/// The version of the language.
const VERSION: u64 = 1;

const LEVELS: [&str; 6] = ["0", "1", "2", "3", "s", "z"];
const MOST_PATHS: usize = 256;
const TYPE_WORDS: [&str; 7] = ["void", "char", "short", "int", "long", "signed", "unsigned"];
const TAGS: [&str; 3] = ["struct", "union", "enum"];

pub(super) type Parsed<T> = Result<T, Problem>;

pub(super) struct Parser {
    tokens: Vec<(Token, Span)>,
    position: usize,
    /// Of the expression that is being read.
    pub depth: u32,
    pub expansion: Expansion,
}

pub(super) fn items(
    text: &str,
    start: usize,
    module: Option<&'static str>,
    macros: &Macros,
) -> Parsed<Vec<Item>> {
    let mut parser = Parser::new(tokens(text, start)?, 0, Expansion::of(macros));
    parser.version()?;
    let mut all = Vec::new();
    while *parser.peek(0) != Token::End {
        let first = parser.here();
        parser.expansion.hidden.clear();
        let kind = parser.item()?;
        let span = first.to(parser.previous());
        all.push(Item { kind, span, module });
    }
    Ok(all)
}

impl Parser {
    pub fn new(tokens: Vec<(Token, Span)>, depth: u32, expansion: Expansion) -> Self {
        Self {
            tokens,
            position: 0,
            depth,
            expansion,
        }
    }

    pub fn peek(&self, ahead: usize) -> &Token {
        &self.tokens[(self.position + ahead).min(self.tokens.len() - 1)].0
    }

    pub fn here(&self) -> Span {
        self.tokens[self.position].1
    }

    pub fn previous(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].1
    }

    pub fn skip(&mut self) {
        self.position = (self.position + 1).min(self.tokens.len() - 1);
    }

    pub fn sees(&self, ahead: usize, text: &str) -> bool {
        match self.peek(ahead) {
            Token::Word(word) => word == text,
            Token::Sign(sign) => *sign == text,
            _ => false,
        }
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.sees(0, text).then(|| self.skip()).is_some()
    }

    pub fn expected(&self, what: &str) -> Problem {
        let found = match self.peek(0) {
            Token::Word(word) => format!("`{word}`"),
            Token::Sign(sign) => format!("`{sign}`"),
            Token::Number(_) => "a number".into(),
            Token::Text(_) => "a string".into(),
            Token::End => "the end of the file".into(),
        };
        Problem::new(self.here(), format!("expected {what}, but found {found}"))
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        let missing = self.expected(&format!("`{text}`"));
        self.eat(text).then_some(()).ok_or(missing)
    }

    pub fn name(&mut self) -> Parsed<Name> {
        let (Token::Word(text), span) = self.tokens[self.position].clone() else {
            return Err(self.expected("a name"));
        };
        self.skip();
        Ok(Name { text, span })
    }

    fn count(&mut self) -> Parsed<usize> {
        let count = match self.peek(0) {
            Token::Number(number @ 1..) => usize::try_from(*number).ok(),
            _ => None,
        };
        let count = count.ok_or_else(|| self.expected("a number from 1 on"))?;
        self.skip();
        Ok(count)
    }

    /// The items up to `end`, with commas between them.
    pub fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = Vec::new();
        while !self.eat(end) {
            if !all.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{end}`")));
            }
            all.push(item(self)?);
        }
        Ok(all)
    }

    /// Whether a type begins so far ahead. A lone name may be one or not.
    pub fn sees_type(&self, ahead: usize) -> bool {
        let mut words = TYPE_WORDS.iter().chain(&TAGS).chain(&["const", "integer"]);
        let stars = (1..).take_while(|n| self.sees(ahead + n, "*")).count();
        let is_before_operand = match self.peek(ahead + 2) {
            Token::Word(word) => word != "without",
            Token::Sign(sign) => ["(", "~", "!"].contains(sign),
            other => matches!(other, Token::Number(_)),
        };
        words.any(|word| self.sees(ahead, word))
            || matches!(self.peek(ahead), Token::Word(word)
                if stars > 0 || is_before_operand || word.ends_with("_t") && self.sees(ahead + 2, "-"))
                && self.sees(ahead + 1 + stars, ")")
    }

    pub fn type_name(&mut self) -> Parsed<TypeName> {
        self.eat("const");
        let mut words = self.name()?;
        let is_plain = TYPE_WORDS.contains(&words.text.as_str());
        let mut is_tag = TAGS.contains(&words.text.as_str());
        while std::mem::take(&mut is_tag) || is_plain && TYPE_WORDS.iter().any(|w| self.sees(0, w))
        {
            let next = self.name()?;
            words.text += &format!(" {}", next.text);
            words.span = words.span.to(next.span);
        }
        let stars = self.stars();
        Ok(TypeName { words, stars })
    }

    fn stars(&mut self) -> u32 {
        let mut stars = 0;
        while stars < 8 && (self.eat("const") || self.sees(0, "*")) {
            stars += u32::from(self.eat("*"));
        }
        stars
    }

    fn declarator(&mut self, kind: TypeName) -> Parsed<Binder> {
        let (name, is_array) = (self.name()?, self.eat("["));
        if is_array {
            self.expect("]")?;
        }
        self.expansion.hidden.push(name.text.clone());
        Ok(Binder {
            kind,
            name,
            is_array,
        })
    }

    fn binder(&mut self) -> Parsed<Binder> {
        let kind = self.type_name()?;
        self.declarator(kind)
    }

    /// Such as `integer i, j, char *p;`.
    pub fn binders(&mut self) -> Parsed<Vec<Binder>> {
        let mut all = vec![self.binder()?];
        while self.eat(",") {
            let is_bare = [",", ";", "["].iter().any(|sign| self.sees(1, sign));
            all.push(match is_bare || self.sees(0, "*") {
                true => {
                    let (words, stars) = (all[all.len() - 1].kind.words.clone(), self.stars());
                    self.declarator(TypeName { words, stars })?
                }
                false => self.binder()?,
            });
        }
        self.expect(";").map(|()| all)
    }

    fn signature(&mut self) -> Parsed<Signature> {
        let name = self.name()?;
        self.expect("(")?;
        let parameters = self.list(")", Self::binder)?;
        Ok(Signature { name, parameters })
    }

    fn sentence(&mut self) -> Parsed<Expr> {
        let expr = self.expression()?;
        self.expect(";").map(|()| expr)
    }

    fn optional_value(&mut self) -> Parsed<Option<Expr>> {
        match self.eat("=") {
            true => self.sentence().map(Some),
            false => self.expect(";").map(|()| None),
        }
    }

    fn version(&mut self) -> Parsed<()> {
        if !self.eat("version") {
            return Ok(());
        }
        let version = self.count()?;
        if version as u64 > VERSION {
            let message = format!("this release reads hints up to version {VERSION}");
            return Err(Problem::new(self.previous(), message).help("use a later crashproof"));
        }
        self.expect(";")
    }

    fn item(&mut self) -> Parsed<ItemKind> {
        Ok(if self.eat("optimize") {
            let is_next = |level: &&str| {
                self.sees(0, level)
                    || level
                        .parse()
                        .is_ok_and(|n| *self.peek(0) == Token::Number(n))
            };
            let level = LEVELS.into_iter().find(is_next);
            let level = level.ok_or_else(|| self.expected("0, 1, 2, 3, `s` or `z`"))?;
            self.skip();
            let has_exceptions = self.eat("except");
            if has_exceptions {
                self.expect("hinted")?;
            }
            self.expect(";")?;
            ItemKind::Optimize(level.into(), has_exceptions)
        } else if self.eat("ghost") {
            let binder = self.binder()?;
            self.expect(";").map(|()| ItemKind::Ghost(binder))?
        } else if self.eat("logic") {
            self.type_name()?;
            ItemKind::Logic(self.signature()?, self.optional_value()?)
        } else if self.eat("predicate") {
            let signature = self.signature()?;
            self.expect("=")?;
            ItemKind::Predicate(signature, self.sentence()?)
        } else if self.sees(0, "automatic") || self.sees(0, "lemma") {
            ItemKind::Lemma(self.lemma()?)
        } else if self.sees(0, "modular") || self.sees(0, "function") {
            ItemKind::Function(self.function()?)
        } else {
            let words = "`function`, `predicate`, `logic`, `lemma`, `ghost` or `optimize`";
            return Err(self.expected(words));
        })
    }

    fn lemma(&mut self) -> Parsed<Lemma> {
        let is_automatic = self.eat("automatic");
        self.expect("lemma")?;
        let mut lemma = Lemma {
            signature: self.signature()?,
            is_automatic,
            requires: Vec::new(),
            ensures: Vec::new(),
        };
        self.expect("{")?;
        while !self.eat("}") {
            if !is_automatic && self.eat("requires") {
                lemma.requires.push(self.sentence()?);
            } else if self.eat("ensures") {
                lemma.ensures.push(self.sentence()?);
            } else if is_automatic {
                let help = "an automatic lemma has no `requires`; write `ensures A ==> B;`";
                return Err(self.expected("`ensures` or `}`").help(help));
            } else {
                return Err(self.expected("`requires`, `ensures` or `}`"));
            }
        }
        Ok(lemma)
    }

    fn function(&mut self) -> Parsed<Function> {
        let is_modular = self.eat("modular");
        self.expect("function")?;
        let mut function = Function {
            name: self.name()?,
            is_modular,
            given: Vec::new(),
            requires: Vec::new(),
            ensures: Vec::new(),
            always: Vec::new(),
            decreases: None,
            paths: None,
            ghosts: Vec::new(),
            heads: Vec::new(),
            points: Vec::new(),
        };
        self.expect("{")?;
        while !self.eat("}") {
            self.clause(&mut function)?;
        }
        Ok(function)
    }

    fn clause(&mut self, function: &mut Function) -> Parsed<()> {
        let first = self.here();
        if self.eat("given") {
            function.given.extend(self.binders()?);
        } else if self.eat("requires") {
            function.requires.push(self.sentence()?);
        } else if self.eat("ensures") {
            function.ensures.push(self.sentence()?);
        } else if self.eat("keeps") {
            let kept = self.sentence()?;
            function.requires.push(kept.clone());
            function.ensures.push(kept);
        } else if self.eat("always") {
            function.always.push(self.sentence()?);
        } else if self.eat("decreases") {
            function.decreases = Some(self.sentence()?);
        } else if self.eat("paths") {
            function.paths = Some(self.paths()?);
        } else if self.eat("ghost") {
            (function.ghosts).push((self.binder()?, self.optional_value()?));
        } else if self.eat("loop") {
            let kind = match self.peek(0) {
                Token::Text(_) => self.text()?,
                _ => WhereKind::Ordinal(self.count()?),
            };
            function.heads.push(self.head(kind, first)?);
        } else if self.eat("join") {
            let WhereKind::Text(text, occurrence) = self.text()? else {
                unreachable!("it is text");
            };
            function
                .heads
                .push(self.head(WhereKind::Join(text, occurrence), first)?);
        } else if self.eat("lines") {
            let low = self.count()?;
            self.expect("to")?;
            let kind = WhereKind::Lines(low, self.count()?);
            function.heads.push(self.head(kind, first)?);
        } else if self.eat("before") || self.eat("on") {
            let kind = match () {
                _ if first.end - first.start > "on".len() => self.text()?,
                _ if self.eat("entry") => WhereKind::Entry,
                _ if self.eat("return") => WhereKind::Return,
                _ => return Err(self.expected("`entry` or `return`")),
            };
            let span = first.to(self.previous());
            (function.points).push((Where { kind, span }, self.block(Self::statement)?));
        } else {
            return Err(self.expected(
                "`requires`, `ensures`, `keeps`, `always`, `given`, `decreases`, `ghost`, `paths`, \
                 `loop`, `join`, `before`, `on` or `}`",
            ));
        }
        Ok(())
    }

    fn paths(&mut self) -> Parsed<usize> {
        let count = self.count()?;
        if count > MOST_PATHS {
            let message = format!("at most {MOST_PATHS} paths can be kept apart");
            return Err(Problem::new(self.previous(), message));
        }
        self.expect(";").map(|()| count)
    }

    fn head(&mut self, kind: WhereKind, first: Span) -> Parsed<Head> {
        let span = first.to(self.previous());
        let mut head = Head {
            at: Where { kind, span },
            invariants: Vec::new(),
            statements: Vec::new(),
            paths: None,
        };
        self.block(|parser| {
            match parser.peek(0) {
                _ if parser.is_at_statement() => head.statements.push(parser.statement()?),
                Token::Word(word) if word == "paths" => {
                    parser.skip();
                    head.paths = Some(parser.paths()?);
                }
                _ => {
                    parser.expect("invariant")?;
                    head.invariants.push(parser.sentence()?);
                }
            }
            Ok(())
        })?;
        Ok(head)
    }

    fn is_at_statement(&self) -> bool {
        matches!(self.peek(0), Token::Word(word) if ["assert", "use", "split", "ghost"].contains(&word.as_str()))
    }

    fn text(&mut self) -> Parsed<WhereKind> {
        let text = match self.peek(0) {
            Token::Text(text) if !text.trim().is_empty() => text.clone(),
            _ => return Err(self.expected("some source text in quotes")),
        };
        self.skip();
        let occurrence = self.eat("#").then(|| self.count()).transpose()?;
        Ok(WhereKind::Text(text, occurrence))
    }

    /// One item, or any number in braces.
    fn block<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.eat("{") {
            return Ok(vec![item(self)?]);
        }
        let mut all = Vec::new();
        while !self.eat("}") {
            all.push(item(self)?);
        }
        Ok(all)
    }

    fn statement(&mut self) -> Parsed<Statement> {
        if self.eat("assert") {
            self.sentence().map(Statement::Assert)
        } else if self.eat("use") {
            self.sentence().map(Statement::Use)
        } else if self.eat("split") {
            self.sentence().map(Statement::Split)
        } else if self.eat("ghost") {
            let target = self.expression()?;
            self.expect("=")?;
            Ok(Statement::Assign(target, self.sentence()?))
        } else {
            Err(self.expected("`assert`, `ghost`, `use` or `split`"))
        }
    }
}
