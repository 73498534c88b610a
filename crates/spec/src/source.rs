//! Places in the text that a specification came from.

/// A range of bytes in the library and the file, one after the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    #[doc(hidden)]
    pub start: usize,
    #[doc(hidden)]
    pub end: usize,
}

impl Span {
    #[doc(hidden)]
    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start.min(last.start),
            end: self.end.max(last.end),
        }
    }
}

/// Why a hint is of no use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    #[doc(hidden)]
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
            help: None,
        }
    }

    #[doc(hidden)]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}

/// Where a fact or a resource is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub part: Span,
    /// The use of the predicate in which it is written, if it is written in one.
    pub clause: Span,
}

impl From<Span> for Origin {
    fn from(span: Span) -> Self {
        Self {
            part: span,
            clause: span,
        }
    }
}
