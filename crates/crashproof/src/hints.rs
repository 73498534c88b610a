//! A file of hints with the lemma file beside it: how they are read, placed, and kept in a bundle.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crashproof_build::{Level, line_of};
use crashproof_cache::{At, Key};
use crashproof_check::{LemmaFile, Lemmas, Refusal};
use crashproof_hints::{File, Hints, Origin, Problem, Span};
use crashproof_prove::Memo;

use crate::bundle::{self, Files};
use crate::compile::Compiled;
use crate::report::{HintPlace, HintProblem, OpenCheck};
use crate::{Error, inputs, render};

pub const IN_BUNDLE: &str = "hints/target.hints";
/// The name of each file in a bundle. The author's lies beside the hints, as it did before.
pub const LEMMA_FILES: [(LemmaFile, &str); 3] = [
    (LemmaFile::Predicates, "hints/predicates.v"),
    (LemmaFile::Lemmas, "hints/target.v"),
    (LemmaFile::Extension, "hints/extension.v"),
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
            let place = HintPlace::new(path.unwrap_or(Path::new("")), spot);
            let shown = render::hint_snippet(&place, &text);
            Error::new(format!("{}\n{shown}", problem.message), problem.help)
        })?;
        Ok(Self {
            path: path.map(Path::to_owned),
            lemmas: beside.as_deref().map(read).transpose()?,
            text,
            file,
        })
    }

    pub fn level(&self) -> Option<Level> {
        self.file.level().and_then(|level| level.parse().ok())
    }

    pub fn files(&self) -> Files {
        let hints = self
            .path
            .as_ref()
            .map(|_| (IN_BUNDLE.to_owned(), self.text.clone()));
        let lemmas =
            (self.lemmas.clone()).map(|text| (name_in_bundle(LemmaFile::Lemmas).to_owned(), text));
        hints.into_iter().chain(lemmas).collect()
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
        let hints =
            crashproof_prove::place(&self.file, &compiled.code.program, &compiled.debug, line);
        Placed {
            written: self,
            hints,
        }
    }
}

impl Placed {
    fn place_of(&self, span: Span) -> Option<HintPlace> {
        Some(HintPlace::new(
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

/// The prover's results for one binary, in the cache.
struct Stored(PathBuf);

impl Memo for Stored {
    fn recall(&self, key: &str) -> Option<Vec<u8>> {
        let stored = fs::read(self.0.join(crashproof_cache::sha256(key.as_bytes()))).ok()?;
        let (hash, bytes) = stored.split_at_checked(64)?;
        (hash == crashproof_cache::sha256(bytes).as_bytes()).then(|| bytes.to_vec())
    }

    /// A file that is cut short or mixed with another fails its hash, and loses only time.
    fn keep(&self, key: &str, bytes: &[u8]) {
        let path = self.0.join(crashproof_cache::sha256(key.as_bytes()));
        crashproof_cache::write(
            &path,
            [crashproof_cache::sha256(bytes).as_bytes(), bytes].concat(),
        )
        .ok();
    }
}

/// Another executable may prove otherwise, so it has a memo of its own.
pub fn memo(compiled: &Compiled) -> Result<Arc<dyn Memo>, Error> {
    let own = Path::new("/proc/self/exe");
    let metadata = fs::metadata(own).at(own)?;
    let stamp = format!("{} {:?}", metadata.len(), metadata.modified().ok());
    let key = Key::of([&compiled.built.debug[..], stamp.as_bytes()]);
    Ok(Arc::new(Stored(
        crashproof_cache::Entry::new("units", &key)
            .path()
            .to_owned(),
    )))
}
