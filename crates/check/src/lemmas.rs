//! Trusted: the Rocq text that a bundle may hold, and what is refused in it unread.
//!
//! Such text is a stranger's. It is compiled from source in a fresh folder, within limits, and the
//! theorem is stated before it is loaded. What it assumes then shows in `Print Assumptions`. The
//! words below could subvert that, so none may stand anywhere, not even in a comment or a string:
//! notations can change where Rocq takes those to end.

use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use crashproof_cache::write;

use crate::rocq::{Confinement, Job};
use crate::{Error, Library};

const LARGEST_FILE: usize = 8 << 20;
const MEMORY: u64 = 4 << 30;
const TIME: Duration = Duration::from_secs(300);

const FORBIDDEN: [(&str, &[&str]); 7] = [
    (
        "states an axiom",
        &[
            "Axiom",
            "Axioms",
            "Parameter",
            "Parameters",
            "Conjecture",
            "Conjectures",
            "Primitive",
            "Symbol",
            "Symbols",
        ],
    ),
    ("admits a proof", &["Admitted", "Admit", "admit", "give_up"]),
    (
        "loads a plugin or runs native code",
        &["ML", "native_compute", "native_cast_no_check"],
    ),
    (
        "could turn off a check of the kernel",
        &["Unset", "bypass_check", "Definitional"],
    ),
    (
        "reads or writes other files",
        &["Load", "LoadPath", "Cd", "Redirect", "Extraction"],
    ),
    (
        "could shadow a name of the theorem",
        &["Module", "Register"],
    ),
    (
        "could change what Rocq prints",
        &["Global", "Print", "Printing", "deprecated"],
    ),
];
/// All other attributes could do as `Global` does.
const ATTRIBUTES: [&str; 2] = ["#[local]", "#[export]"];

/// Modules below `Hints`, in the order in which they are compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LemmaFile {
    Predicates,
    Lemmas,
    /// Defines `lemmas : extension`, and proves `lemmas_hold`.
    Extension,
}

#[derive(Clone, Debug)]
pub struct Lemmas {
    pub files: Vec<(LemmaFile, Vec<u8>)>,
    /// For each file.
    pub time: Duration,
}

/// Why a lemma file does not count.
#[derive(Debug, PartialEq, Eq)]
pub struct Refusal {
    pub file: LemmaFile,
    pub line: Option<u32>,
    pub why: String,
}

impl fmt::Display for LemmaFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

pub(crate) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == '\''))
}

/// `kind` is that of the file, such as "a lemma file".
pub(crate) fn offence(line: &str, kind: &str) -> Option<String> {
    for word in words(line) {
        // Rocq ends a number where a word begins.
        let is_glued = !word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        for (what, keywords) in FORBIDDEN {
            if let Some(keyword) = keywords
                .iter()
                .find(|k| word == **k || is_glued && word.ends_with(**k))
            {
                return Some(format!(
                    "`{keyword}` {what}; {kind} may not have this word, even in a comment"
                ));
            }
        }
    }
    let is_allowed = |(index, _)| {
        ATTRIBUTES
            .iter()
            .any(|allowed| line[index..].starts_with(allowed))
    };
    let has_attribute = !line.match_indices("#[").all(is_allowed);
    (has_attribute || line.contains("<<:")).then(|| {
        format!(
            "{kind} may have no native cast, and no attribute but {}",
            ATTRIBUTES.join(" and ")
        )
    })
}

/// The line of Rocq's last error, and its words.
pub(crate) fn complaint(output: &str) -> (Option<u32>, String) {
    let (before, words) = output.rsplit_once("Error:").unwrap_or(("", output));
    let line = before
        .rsplit_once(", line ")
        .and_then(|(_, rest)| rest.split(',').next()?.parse().ok());
    let words: String = words
        .trim()
        .chars()
        .filter(|c| *c == '\n' || !c.is_control())
        .take(2000)
        .collect();
    (line, format!("Rocq says: {words}"))
}

impl Refusal {
    /// For lemma files that compile, but that the theorem cannot use.
    pub(crate) fn of_extension(output: &str) -> Self {
        let why = format!(
            "it does not prove `lemmas_hold : extension_holds lemmas`. {}",
            complaint(output).1
        );
        Self {
            file: LemmaFile::Extension,
            line: None,
            why,
        }
    }
}

impl Lemmas {
    pub fn new(files: Vec<(LemmaFile, Vec<u8>)>) -> Self {
        Self { files, time: TIME }
    }

    fn texts(&self) -> impl Iterator<Item = (LemmaFile, String)> {
        let text = |bytes| {
            String::from_utf8_lossy(bytes)
                .trim_start_matches('\u{feff}')
                .to_owned()
        };
        self.files
            .iter()
            .map(move |(file, bytes)| (*file, text(bytes)))
    }

    /// What is wrong without asking Rocq.
    pub fn refusal(&self) -> Option<Refusal> {
        self.texts().find_map(|(file, text)| {
            let too_large = (text.len() > LARGEST_FILE)
                .then(|| (None, format!("it has more than {LARGEST_FILE} bytes")));
            let offending = || {
                text.lines()
                    .zip(1..)
                    .find_map(|(line, number)| Some((Some(number), offence(line, "a lemma file")?)))
            };
            too_large
                .or_else(offending)
                .map(|(line, why)| Refusal { file, line, why })
        })
    }

    /// Compiles the files into `folder`, the only one that Rocq may then write to.
    pub(crate) fn compile(
        &self,
        library: &Library,
        (folder, specification): (&Path, Option<&Path>),
        deadline: Option<Instant>,
    ) -> Result<Option<Refusal>, Error> {
        if let Some(refusal) = self.refusal() {
            return Ok(Some(refusal));
        }
        let confinement = Confinement {
            lemmas: Some(folder),
            specification,
            memory: MEMORY,
        };
        for (file, text) in self.texts() {
            let name = Path::new(&file.to_string()).with_extension("v");
            write(&folder.join(&name), text)?;
            let end = Instant::now() + self.time;
            let run = library.rocq.compile(Job {
                deadline: Some(deadline.map_or(end, |d| d.min(end))),
                confinement: Some(confinement),
                ..Job::new(library.folder(), folder, &name)
            });
            let (line, why) = match run {
                Ok(run) if run.accepted => continue,
                Ok(run) => complaint(&run.output),
                Err(Error::TimedOut) if Instant::now() >= end => (
                    None,
                    format!("it takes more than {:?} to compile", self.time),
                ),
                Err(Error::OutOfMemory) => (
                    None,
                    format!("it takes more than {} GiB to compile", MEMORY >> 30),
                ),
                Err(error) => return Err(error),
            };
            return Ok(Some(Refusal { file, line, why }));
        }
        Ok(None)
    }
}
