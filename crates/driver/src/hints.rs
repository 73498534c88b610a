//! A file of hints with the lemma file beside it: how they are read, placed, and kept in a bundle.

use std::path::{Path, PathBuf};

use crashproof_build::{Level, Toolchain, line_of};
use crashproof_bundle::names::{EXTENSION, HINTS, LEMMAS, PREDICATES, SPECIFICATION};
use crashproof_bundle::report::{HintPlace, HintProblem, OpenCheck};
use crashproof_bundle::{self as bundle, Files};
use crashproof_check::{LemmaFile, Lemmas, Refusal};
use crashproof_hints::{File, Hints, Origin, Problem, Span, Spot};

use crate::compile::Compiled;
use crate::{Error, inputs};

const LEMMA_FILES: [(LemmaFile, &str); 3] = [
    (LemmaFile::Predicates, PREDICATES),
    (LemmaFile::Lemmas, LEMMAS),
    (LemmaFile::Extension, EXTENSION),
];

/// Without a path, only the library's hints apply.
pub struct Written {
    pub path: Option<PathBuf>,
    pub text: Vec<u8>,
    pub lemmas: Option<Vec<u8>>,
    pub file: File,
}

pub struct Placed {
    pub written: Written,
    pub hints: Hints,
}

pub fn name_in_bundle(file: LemmaFile) -> &'static str {
    let found = LEMMA_FILES.iter().find(|(other, _)| *other == file);
    found.expect("every file has a name").1
}

fn place_in(file: &Path, Spot { line, column, text }: Spot) -> HintPlace {
    HintPlace {
        file: file.to_string_lossy().into_owned(),
        line,
        column,
        text,
    }
}

/// Lines that are neither empty nor only a comment's.
pub fn count_lines(text: &[u8]) -> usize {
    let lines = crashproof_build::lines(text).map(<[u8]>::trim_ascii);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with(b"//"))
        .count()
}

impl Written {
    pub fn read(path: Option<&Path>) -> Result<Self, Error> {
        let read = inputs::read_text;
        let text = path.map(read).transpose()?.unwrap_or_default();
        let beside = path
            .map(|path| path.with_extension("v"))
            .filter(|v| v.exists() && Some(v.as_path()) != path);
        let file = File::parse(&text).map_err(|(spot, problem)| {
            let place = place_in(path.unwrap_or(Path::new("")), spot);
            let mut error = Error::new(problem.message, problem.help);
            error.hint = Some(Box::new((place, text.clone())));
            error
        })?;
        Ok(Self {
            path: path.map(Path::to_owned),
            lemmas: beside.as_deref().map(read).transpose()?,
            text,
            file,
        })
    }

    /// The same text, as `file` reads it.
    pub fn with(&self, file: File) -> Self {
        Self {
            path: self.path.clone(),
            text: self.text.clone(),
            lemmas: self.lemmas.clone(),
            file,
        }
    }

    pub fn level(&self) -> Option<Level> {
        self.file.level().and_then(|level| level.parse().ok())
    }

    pub fn files(&self) -> Files {
        let hints = self
            .path
            .as_ref()
            .map(|_| (HINTS.to_owned(), self.text.clone()));
        let lemmas = (self.lemmas.clone()).map(|text| (LEMMAS.to_owned(), text));
        hints.into_iter().chain(lemmas).collect()
    }

    /// The macros of a C program take time to list, so they are read only if a hint has a problem.
    pub fn place_with_macros(
        self,
        toolchain: &Toolchain,
        compiled: &Compiled,
    ) -> Result<Placed, Error> {
        let placed = self.place(compiled);
        let is_rust = (compiled.built.sources.iter()).any(|it| it.name.ends_with(".rs"));
        if is_rust || placed.problems(&[]).is_empty() {
            return Ok(placed);
        }
        let file = (placed.written.file).with_macros(&toolchain.macros(&compiled.built)?);
        Ok(match file {
            Some(file) => placed.written.with(file).place(compiled),
            None => placed,
        })
    }

    pub fn place(self, compiled: &Compiled) -> Placed {
        let line = |file: &str, number| {
            // A byte for a byte, so that columns stay as they are.
            let bytes = line_of(&compiled.built.sources, file, number)?.iter();
            Some(
                bytes
                    .map(|byte| {
                        if byte.is_ascii() {
                            char::from(*byte)
                        } else {
                            '?'
                        }
                    })
                    .collect(),
            )
        };
        let hints = crashproof_prove::place(
            &self.file,
            &compiled.program.program,
            &compiled.program.debug,
            line,
        );
        Placed {
            written: self,
            hints,
        }
    }
}

impl Placed {
    fn place_of(&self, span: Span) -> Option<HintPlace> {
        Some(place_in(
            self.written.path.as_ref()?,
            self.written.file.spot(span)?,
        ))
    }

    /// The part that fails, and the clause that uses it if that is elsewhere.
    pub fn places_of(&self, origin: Origin) -> Vec<HintPlace> {
        let mut all = Vec::from_iter(
            [origin.part, origin.clause]
                .into_iter()
                .filter_map(|span| self.place_of(span)),
        );
        all.dedup();
        all
    }

    /// `unreached` are hints that a finished proof has not come to.
    pub fn problems(&self, unreached: &[Span]) -> Vec<HintProblem> {
        let unreached = unreached.iter().map(|span| Problem {
            span: *span,
            message: "no path of the proof comes to this hint".into(),
            help: None,
        });
        let located = |Problem {
                           span,
                           message,
                           help,
                       }| {
            Some(HintProblem {
                place: self.place_of(span)?,
                message,
                help,
            })
        };
        self.hints
            .problems
            .iter()
            .cloned()
            .chain(unreached)
            .filter_map(located)
            .collect()
    }

    /// Also gives what to report if a line of the extension fails.
    pub fn lemmas(&self) -> (Lemmas, impl Fn(Refusal) -> OpenCheck) {
        let rocq = self.hints.theory.rocq();
        let own = self
            .written
            .lemmas
            .clone()
            .or(rocq.needs_lemmas.then(Vec::new));
        let texts = [
            Some(rocq.predicates.into_bytes()),
            own,
            Some(rocq.extension.into_bytes()),
        ];
        let files = LEMMA_FILES
            .iter()
            .zip(texts)
            .filter_map(|((file, _), text)| Some((*file, text?)));
        let path = self
            .written
            .path
            .as_ref()
            .map(|path| path.with_extension("v"))
            .unwrap_or_default();
        let explain = move |Refusal { file, line, why }| {
            let is_there = |demand: &&(usize, _, _)| {
                file == LemmaFile::Extension && line == u32::try_from(demand.0).ok()
            };
            let mut check = OpenCheck {
                kind: Some("lemma".into()),
                what: format!("{} is refused", name_in_bundle(file)),
                missing: why,
                ..OpenCheck::default()
            };
            if let Some((_, span, wanted)) = rocq.demands.iter().find(is_there) {
                check.what = format!("{} does not give what this declares", path.display());
                check.missing = format!("{wanted}\n{}", check.missing);
                check.hint.extend(self.place_of(*span));
            } else if file == LemmaFile::Lemmas {
                let line = line.map_or(String::new(), |line| format!(":{line}"));
                check.what = format!("the lemma file is refused at {}{line}", path.display());
            }
            check
        };
        (Lemmas::new(files.collect()), explain)
    }
}

/// The lemma files of a bundle, or why it may not hold the Rocq files that it does.
pub fn stored_lemmas(folder: &Path) -> Result<Result<Option<Lemmas>, String>, Error> {
    let is_stray = |path: &&PathBuf| {
        path.extension()
            .is_some_and(|e| ["v", "vo", "vos", "vok", "vio"].iter().any(|own| e == *own))
            && *path != Path::new(SPECIFICATION)
            && LEMMA_FILES.iter().all(|(_, name)| *path != Path::new(name))
    };
    if let Some(path) = bundle::list(folder)?.iter().find(is_stray) {
        return Ok(Err(format!(
            "{path:?} is compiled, or is no lemma file of a bundle; only sources in hints/ count"
        )));
    }
    let mut files = Vec::new();
    for (file, name) in LEMMA_FILES {
        files.extend(bundle::read(folder, name)?.map(|text| (file, text)));
    }
    let lemmas = Lemmas::new(files);
    Ok(match lemmas.refusal() {
        Some(refusal) => Err(refused(&refusal)),
        None => Ok(lemmas
            .files
            .iter()
            .any(|(file, _)| *file == LemmaFile::Extension)
            .then_some(lemmas)),
    })
}

pub fn refused(Refusal { file, line, why }: &Refusal) -> String {
    let line = line.map_or(String::new(), |line| format!(":{line}"));
    format!("{}{line} is refused: {why}", name_in_bundle(*file))
}
