//! Patches a source whose `#include`s are expanded already, such as one that a build script has left.
//!
//! The compiler opens none of the files that went into such a source. So the lines that a
//! replacement changes are changed in the source itself, and its line markers are moved along.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crashproof_cache::At;
use diffy::{DiffOptions, Line};

use crate::source::{marker, wrapped};
use crate::{Error, Request, Source, files_of, lines};

const ADDED_BY_EXPANSION: &[u8] = b"-frewrite-includes */";

/// What becomes of a file's lines, by their old numbers.
#[derive(Default)]
struct Change {
    removed: BTreeSet<u32>,
    added_before: BTreeMap<u32, Vec<Vec<u8>>>,
    /// The macros that the change defines or takes away.
    macros: Vec<Vec<u8>>,
    /// The number after that of the last line.
    end: u32,
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = line.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    words.filter(|word| !word.is_empty())
}

fn defined_by(line: &[u8]) -> Option<Vec<u8>> {
    let mut words = words(line.trim_ascii_start().strip_prefix(b"#")?);
    matches!(words.next()?, b"define" | b"undef").then(|| words.next().map(Vec::from))?
}

fn joined<'l>(lines: impl Iterator<Item = &'l [u8]>) -> Vec<u8> {
    lines
        .flat_map(|line| [line, b"\n"])
        .flatten()
        .copied()
        .collect()
}

impl Change {
    fn between(old: &[u8], new: &[u8]) -> Change {
        let [old, new] = [old, new].map(|text| {
            let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
            joined(lines(text.strip_suffix(b"\n").unwrap_or(text)))
        });
        let mut options = DiffOptions::new();
        let patch = options
            .set_context_len(old.len())
            .create_patch_bytes(&old, &new);
        let (mut change, mut number) = (Change::default(), 1);
        for line in patch.hunks().iter().flat_map(|hunk| hunk.lines()) {
            match line {
                Line::Context(_) => {}
                Line::Delete(text) => {
                    change.removed.insert(number);
                    change.macros.extend(defined_by(text));
                }
                Line::Insert(text) => {
                    change
                        .added_before
                        .entry(number)
                        .or_default()
                        .push(text.to_vec());
                    change.macros.extend(defined_by(text));
                    continue;
                }
            }
            number += 1;
        }
        Change {
            end: number,
            ..change
        }
    }

    /// The new number of the first line that stands for an old one, or goes before it.
    fn moved(&self, number: u32) -> u32 {
        let added: usize = self.added_before.range(..number).map(|it| it.1.len()).sum();
        number + added as u32 - self.removed.range(..number).count() as u32
    }

    fn added(&self, number: u32) -> impl Iterator<Item = &u8> {
        self.added_before
            .get(&number)
            .into_iter()
            .flatten()
            .flatten()
    }

    /// Fails with a directive that the expansion has dealt with, and that the change bears on.
    fn spliced(&self, text: &[u8], file: &str) -> Result<Vec<u8>, Vec<u8>> {
        let (all, mut result) = (Vec::from_iter(lines(text)), Vec::new());
        // Whether the last line of the file has been a directive, which a marker follows.
        let (mut place, mut is_end_due) = (None, false);
        for (index, line) in all.iter().enumerate() {
            let is_added = line.ends_with(ADDED_BY_EXPANSION);
            let directive =
                (is_added && line.starts_with(b"#if ")).then(|| wrapped(&all[index + 1..]));
            if let Some(Some(directive)) = directive {
                let is_removed = place.is_some_and(|number| self.removed.contains(&number));
                if is_removed
                    || words(directive).any(|word| self.macros.iter().any(|it| it == word))
                {
                    return Err(directive.to_vec());
                }
            }
            if let Some((number, name, _)) = marker(line) {
                place = (name == file).then_some(number);
                if let Some((_, rest)) = String::from_utf8_lossy(line)
                    .split_once(" \"")
                    .filter(|_| name == file)
                {
                    result.extend(format!("# {} \"{rest}\n", self.moved(number)).bytes());
                    if number == self.end && std::mem::take(&mut is_end_due) {
                        result.extend(self.added(number));
                    }
                    continue;
                }
            } else if let Some(number) =
                place.filter(|it| *it < self.end && (!is_added || directive.is_some()))
            {
                result.extend(self.added(number));
                if !self.removed.contains(&number) {
                    result.extend([line, &b"\n"[..]].concat());
                }
                match (number + 1 == self.end, is_added) {
                    (true, true) => is_end_due = true,
                    (true, false) => result.extend(self.added(self.end)),
                    _ => {}
                }
                place = (!is_added).then_some(number + 1);
                continue;
            }
            result.extend([line, &b"\n"[..]].concat());
        }
        Ok(result)
    }
}

/// The new text of each of the request's files that holds a replaced one.
pub fn into_expanded(request: &Request) -> Result<BTreeMap<String, Vec<u8>>, Error> {
    let mut all = BTreeMap::new();
    for file in request
        .files
        .iter()
        .filter(|_| !request.replacements.is_empty())
    {
        let name = file.to_string_lossy().into_owned();
        let mut text = fs::read(file).at(file)?;
        if !lines(&text)
            .take(1000)
            .any(|line| line.starts_with(b"# 1 \""))
        {
            continue;
        }
        let source = [Source::stored(name.clone(), text.clone())];
        let held = files_of(&source);
        for (part, new) in &request.replacements {
            let Some(old) = held.get(part.trim_start_matches("./")) else {
                continue;
            };
            // The expansion keeps only the first line of a directive that has several.
            let old = fs::read(part).unwrap_or_else(|_| joined(old.values().copied()));
            let spliced = Change::between(&old, new).spliced(&text, part);
            text = spliced.map_err(|directive| Error::Compile {
                what: format!("the patched {part}"),
                output: format!(
                    "the patch bears on `{}`, which was settled when {name} was made\n\
                     help: apply it to the sources, and run `crashproof build` again",
                    String::from_utf8_lossy(&directive).trim()
                ),
            })?;
            all.insert(name.clone(), text.clone());
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "one\n#include \"b.h\"\nthree\nfour\n";
    const EXPANDED: &str = "# 1 \"a.c\"\none\n#if 0 /* expanded by -frewrite-includes */\n#include \"b.h\"\n\
        #endif /* expanded by -frewrite-includes */\n# 2 \"a.c\"\n# 1 \"b.h\" 1\nthree\n# 3 \"a.c\" 2\nthree\nfour";

    fn spliced(new: &str) -> Result<String, Vec<u8>> {
        let change = Change::between(OLD.as_bytes(), new.as_bytes());
        Ok(String::from_utf8(change.spliced(EXPANDED.as_bytes(), "a.c")?).unwrap())
    }

    #[test]
    fn lines_change_in_their_own_file_and_markers_move() {
        let new = "zero\none\n#include \"b.h\"\nfour\nfive\n";
        let text = spliced(new).unwrap();
        assert!(
            text.contains("# 1 \"b.h\" 1\nthree\n# 4 \"a.c\" 2\nfour\nfive\n"),
            "{text}"
        );
        let source = [Source::stored(String::new(), text.into_bytes())];
        assert_eq!(
            joined(files_of(&source)["a.c"].values().copied()),
            new.as_bytes()
        );
    }

    #[test]
    fn a_settled_directive_is_not_changed_in_silence() {
        assert_eq!(
            spliced("one\nthree\nfour\n").unwrap_err(),
            b"#include \"b.h\""
        );
    }
}
