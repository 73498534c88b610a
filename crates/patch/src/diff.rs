//! Finds the files that a diff means among those of a program, and applies it to their text.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crashproof_build::{Source, lines};
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

use crate::Edit;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A vendored file may have lost so many folders of its name, as `a/src/lib.c` has in `vendor/lib.c`.
const DEEPEST_MOVE: usize = 2;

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
    let parts = parts(name);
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

/// Whether a name of which only the last part has matched a file means another of that name.
fn is_namesake(name: &str, dropped: usize, file: &Path) -> bool {
    let parts = parts(name);
    let is_there = |folder: &Path| {
        (0..dropped).any(|first| folder.join(PathBuf::from_iter(&parts[first..])).is_file())
    };
    let is_deep = dropped > DEEPEST_MOVE && dropped + 1 == parts.len();
    dropped > 1 && !Path::new(name).is_absolute() && (is_deep || file.ancestors().any(is_there))
}

fn parts(name: &str) -> Vec<&str> {
    name.split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "." | ".."))
        .collect()
}

/// A new file, if an edit includes it. It lies as far from that edit's file as the diff's names say.
fn created(
    name: &str,
    text: Vec<u8>,
    placed: &[(String, PathBuf)],
    files: &BTreeMap<PathBuf, Edit>,
) -> Option<Edit> {
    let own = parts(name);
    let quoted = format!("{}\"", own.last()?);
    let includes = |text: &[u8]| {
        lines(text).any(|line| String::from_utf8_lossy(line).trim_end().ends_with(&quoted))
    };
    let (other, edit) = placed
        .iter()
        .map(|(name, path)| (parts(name), &files[path]))
        .find(|(_, it)| includes(&it.after) && !includes(&it.before))?;
    // The first parts, such as `a` and `b`, may differ.
    let common = 1 + own
        .iter()
        .zip(&other)
        .skip(1)
        .take_while(|(a, b)| a == b)
        .count();
    let common = common.min(own.len() - 1).min(other.len() - 1);
    let includer = std::path::absolute(edit.name()).ok()?;
    let path = includer
        .ancestors()
        .nth(other.len() - common)?
        .join(PathBuf::from_iter(&own[common..]));
    let names = [path.to_string_lossy().into_owned()].into();
    (!path.exists()).then_some(Edit {
        names,
        before: Vec::new(),
        after: text,
    })
}

pub fn apply(diff: &[u8], sources: &[Source]) -> Result<Applied, Error> {
    let (diff, mut files, mut ignored) = (normalised(diff), files(sources), Vec::new());
    let (mut placed, mut new_files) = (Vec::new(), Vec::new());
    for section in PatchSet::parse_bytes(&diff, ParseOptions::unidiff()) {
        let section = section.map_err(|cause| Error::Unreadable(cause.to_string()))?;
        let text = |name: &[u8]| String::from_utf8_lossy(name.trim_ascii_end()).into_owned();
        let (old, new, patch) = match (section.operation(), section.patch().as_text()) {
            (FileOperation::Modify { original, modified }, Some(patch)) => {
                (text(original), text(modified), patch)
            }
            (FileOperation::Create(name), Some(patch))
                if let Ok(contents) = diffy::apply_bytes(b"", patch) =>
            {
                new_files.push((text(name), contents));
                continue;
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
        let found = found.filter(|(dropped, path)| !is_namesake(&new, *dropped, path));
        placed.extend(found.iter().map(|(_, path)| (new.clone(), path.clone())));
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
    let mut headers = Vec::new();
    for (name, contents) in new_files {
        match created(&name, contents, &placed, &files) {
            Some(header) => headers.push(header),
            None => ignored.push(name),
        }
    }
    let edits = Vec::from_iter(
        files
            .into_values()
            .filter(|e| e.before != e.after)
            .chain(headers),
    );
    match (edits.is_empty(), ignored.is_empty()) {
        (true, true) => Err(Error::Unreadable("it changes no line".to_owned())),
        (true, false) => Err(Error::Unrelated(ignored)),
        (false, _) => Ok(Applied { edits, ignored }),
    }
}
