//! A file of hints as text and as a tree, after the library that every file may use.

mod expression;
mod macros;
mod parse;
mod token;
pub(crate) mod tree;

use crashproof_spec::{Problem, Span, digest};
use serde::{Deserialize, Serialize};

use macros::Macros;
use tree::{Item, ItemKind};

const LARGEST_FILE: usize = 1 << 20;

/// Each part, with the Rocq module that defines its functions and proves its lemmas.
const LIBRARY: [(&str, &str); 4] = [
    (
        "Library.Replies",
        include_str!("../../library/replies.hints"),
    ),
    ("Library.Sums", include_str!("../../library/sums.hints")),
    (
        "Library.Strings",
        include_str!("../../library/strings.hints"),
    ),
    ("", include_str!("../../library/musl.hints")),
];

/// A span that survives changes to the other declarations of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    item: u64,
    start: usize,
    end: usize,
}

/// A place in the user's file. Both numbers count from 1, and the column counts characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    pub line: u32,
    pub column: u32,
    /// The hint, as far as it lies on that line.
    pub text: String,
}

pub struct File {
    text: String,
    /// Where the user's text begins.
    own: usize,
    pub(crate) items: Vec<Item>,
    /// The ranges of memory, by where they are written, that lie in the read-only input.
    pub(crate) read_only: Vec<Span>,
    macros: Macros,
}

impl File {
    /// With no hints of the user's.
    pub fn library() -> File {
        let mut file = File {
            text: String::new(),
            own: 0,
            items: Vec::new(),
            read_only: Vec::new(),
            macros: Macros::default(),
        };
        for (module, text) in LIBRARY {
            let added = file.append(text, Some(module));
            added.expect("the library is well formed");
        }
        file.own = file.text.len();
        file
    }

    /// The same file, in which the ranges of memory at `spans` are read-only too. Gives nothing if
    /// they all are already.
    #[doc(hidden)]
    pub fn with_read_only(&self, spans: &[Span]) -> Option<File> {
        if spans.iter().all(|span| self.read_only.contains(span)) {
            return None;
        }
        self.again([&self.read_only, spans].concat(), self.macros.clone())
    }

    /// The same file, which also knows the macros that a preprocessor has listed.
    #[doc(hidden)]
    pub fn with_macros(&self, definitions: &str) -> Option<File> {
        let declared = self.items.iter().filter_map(|item| item.kind.name());
        let taken = declared.map(|name| &name.text[..]).chain(["NULL"]);
        self.again(self.read_only.clone(), Macros::read(definitions, taken))
    }

    fn again(&self, read_only: Vec<Span>, macros: Macros) -> Option<File> {
        let mut file = File {
            read_only,
            macros,
            ..File::library()
        };
        file.append(&self.text[self.own..], None).ok()?;
        Some(file)
    }

    /// Whether the text at a span begins with the name of a macro.
    #[doc(hidden)]
    pub fn is_macro(&self, span: Span) -> bool {
        let mut words = self.text[span.start..span.end].split(['(', ' ']);
        words.next().is_some_and(|word| self.macros.has(word))
    }

    /// Text that is not UTF-8 does no harm in a comment.
    pub fn parse(bytes: &[u8]) -> Result<File, (Spot, Problem)> {
        let mut file = File::library();
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LARGEST_FILE)]);
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut added = file.append(&text.replace('\r', "\n"), None);
        if bytes.len() > LARGEST_FILE {
            let (start, end) = (file.own, file.own);
            let message = format!("a file of hints may have at most {LARGEST_FILE} bytes");
            added = Err(Problem::new(Span { start, end }, message));
        }
        match added {
            Ok(()) => Ok(file),
            Err(problem) => Err((file.spot(problem.span).expect("it is theirs"), problem)),
        }
    }

    fn append(&mut self, text: &str, module: Option<&'static str>) -> Result<(), Problem> {
        self.own = self.text.len();
        self.text += text;
        let items = parse::items(&self.text, self.own, module, &self.macros)?;
        self.items.extend(items);
        Ok(())
    }

    /// The level of optimisation that the file asks for, as after `-O`.
    pub fn level(&self) -> Option<&str> {
        self.optimisation().map(|(level, _)| level)
    }

    /// The functions that are to stay unoptimised at that level, in the order of the file.
    #[doc(hidden)]
    pub fn unoptimised(&self) -> Vec<&str> {
        let has_exceptions = self.optimisation().is_some_and(|it| it.1);
        let own = self.items.iter().filter(|it| it.span.start >= self.own);
        let names = own.filter_map(|item| match &item.kind {
            ItemKind::Function(function) if has_exceptions => Some(function.name.text.as_str()),
            _ => None,
        });
        Vec::from_iter(names)
    }

    fn optimisation(&self) -> Option<(&str, bool)> {
        self.items.iter().rev().find_map(|item| match &item.kind {
            ItemKind::Optimize(level, has_exceptions) => Some((level.as_str(), *has_exceptions)),
            _ => None,
        })
    }

    /// On one line.
    pub fn quote(&self, span: Span) -> String {
        let words = self.text[span.start..span.end].split_whitespace();
        words.collect::<Vec<_>>().join(" ")
    }

    /// `None` in the library.
    pub fn spot(&self, span: Span) -> Option<Spot> {
        let before = self.text.get(self.own..span.start)?;
        let line = before.rsplit('\n').next().unwrap_or_default();
        let text = self.text[span.start..span.end].lines().next();
        Some(Spot {
            line: before.matches('\n').count() as u32 + 1,
            column: line.chars().count() as u32 + 1,
            text: text.unwrap_or_default().to_owned(),
        })
    }

    pub(crate) fn digest(&self, span: Span) -> u64 {
        digest(&self.text[span.start..span.end])
    }

    pub fn anchor(&self, span: Span) -> Option<Anchor> {
        let holds_it = |item: &&Item| (item.span.start..item.span.end).contains(&span.start);
        let item = self.items.iter().find(holds_it)?.span;
        Some(Anchor {
            item: self.digest(item),
            start: span.start - item.start,
            end: span.end - item.start,
        })
    }

    /// `None` if the declaration that held it has changed.
    pub fn span(&self, anchor: Anchor) -> Option<Span> {
        let mut spans = self.items.iter().map(|item| item.span);
        let item = spans.find(|span| self.digest(*span) == anchor.item)?;
        let (start, end) = (item.start + anchor.start, item.start + anchor.end);
        (self.text.get(start..end)).map(|_| Span { start, end })
    }
}
