//! Finds the files that a diff means among those of a program, and applies it to their text.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crashproof_build::{Source, lines};
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

use crate::Edit;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a unified diff: {0}")]
    Unreadable(String),
    #[error("it changes no file that the program is built from; it names {}", .0.join(", "))]
    Unrelated(Vec<String>),
    #[error("{name} may be {first} or {second}")]
    Ambiguous {
        name: String,
        first: String,
        second: String,
    },
    #[error("it does not fit {file}: {why}")]
    Misfit { file: String, why: String },
}

pub struct Applied {
    pub edits: Vec<Edit>,
    /// The files of the diff that the program is not built from.
    pub ignored: Vec<String>,
}

/// Each line ends in LF, so that a diff fits however it and the file were saved.
fn normalised(text: &[u8]) -> Vec<u8> {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    // A diff's note that a line has no end would bring the difference back.
    let kept = lines(text).filter(|line| !line.starts_with(b"\\ No newline"));
    kept.flat_map(|line| [line, b"\n"])
        .flatten()
        .copied()
        .collect()
}

/// The program's files by their real paths, each as an edit that changes nothing yet.
fn files(sources: &[Source]) -> BTreeMap<PathBuf, Edit> {
    let mut files: BTreeMap<PathBuf, Edit> = BTreeMap::new();
    for (name, contents) in sources.iter().flat_map(|source| &source.parts) {
        if let Ok(path) = fs::canonicalize(name) {
            let edit = files
                .entry(path)
                .or_insert_with(|| Edit::of(normalised(contents)));
            edit.names.insert(name.clone());
        }
    }
    files
}

/// The file whose path has the longest end in common with a name, and how many folders of the name
/// are not part of that.
fn find(files: &BTreeMap<PathBuf, Edit>, name: &str) -> Result<Option<(usize, PathBuf)>, Error> {
    let slashed = name.replace('\\', "/");
    let all = Path::new(&slashed).components();
    let parts: Vec<_> = all
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect();
    for dropped in 0..parts.len() {
        let end: PathBuf = parts[dropped..].iter().collect();
        let mut matches = files.keys().filter(|path| path.ends_with(&end));
        match (matches.next(), matches.next()) {
            (None, _) => {}
            (Some(path), None) => return Ok(Some((dropped, path.clone()))),
            (Some(first), Some(second)) => {
                let [first, second] = [first, second].map(|path| path.display().to_string());
                let name = name.to_owned();
                return Err(Error::Ambiguous {
                    name,
                    first,
                    second,
                });
            }
        }
    }
    Ok(None)
}

pub fn apply(diff: &[u8], sources: &[Source]) -> Result<Applied, Error> {
    let (diff, mut files, mut ignored) = (normalised(diff), files(sources), Vec::new());
    for section in PatchSet::parse_bytes(&diff, ParseOptions::unidiff()) {
        let section = section.map_err(|cause| Error::Unreadable(cause.to_string()))?;
        let text = |name: &[u8]| String::from_utf8_lossy(name.trim_ascii_end()).into_owned();
        let (old, new, patch) = match (section.operation(), section.patch().as_text()) {
            (FileOperation::Modify { original, modified }, Some(patch)) => {
                (text(original), text(modified), patch)
            }
            (FileOperation::Create(name) | FileOperation::Delete(name), _) => {
                ignored.push(text(name));
                continue;
            }
            _ => continue,
        };
        let found = [find(&files, &new)?, find(&files, &old)?]
            .into_iter()
            .flatten()
            .min();
        let Some((dropped, edit)) = found.and_then(|(n, path)| Some((n, files.get_mut(&path)?)))
        else {
            ignored.push(new);
            continue;
        };
        match diffy::apply_bytes(&edit.after, patch) {
            Ok(after) => edit.after = after,
            // Only the last part of the name has matched, so this may be a namesake.
            Err(_) if dropped > 1 && !Path::new(&new).is_absolute() => ignored.push(new),
            Err(cause) => {
                let (file, why) = (edit.name().to_owned(), cause.to_string());
                return Err(Error::Misfit { file, why });
            }
        }
    }
    let edits: Vec<_> = files
        .into_values()
        .filter(|e| e.before != e.after)
        .collect();
    match (edits.is_empty(), ignored.is_empty()) {
        (true, true) => Err(Error::Unreadable("it changes no line".to_owned())),
        (true, false) => Err(Error::Unrelated(ignored)),
        (false, _) => Ok(Applied { edits, ignored }),
    }
}
