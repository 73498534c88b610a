//! One file before and after a patch.

use std::collections::BTreeSet;

use diffy::{DiffOptions, Line};

pub struct Edit {
    /// How the sources spell its path. There is at least one.
    pub names: BTreeSet<String>,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// What has become of the lines of a file.
#[derive(Default)]
pub(crate) struct Lines {
    pub removed: usize,
    pub added: usize,
    /// For each old line from the first on, its new number.
    pub moved: Vec<Option<u32>>,
}

impl Edit {
    pub(crate) fn of(text: Vec<u8>) -> Self {
        Self {
            names: BTreeSet::new(),
            before: text.clone(),
            after: text,
        }
    }

    pub fn name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }

    /// Debug information may spell a path with or without a leading `./`.
    pub(crate) fn is_of(&self, file: &str) -> bool {
        (self.names.iter()).any(|name| plain(name) == plain(file))
    }

    /// How many lines are added, and how many removed.
    pub fn size(&self) -> (usize, usize) {
        let lines = self.lines();
        (lines.added, lines.removed)
    }

    pub(crate) fn lines(&self) -> Lines {
        let mut options = DiffOptions::new();
        let whole = options.set_context_len(self.before.len() + self.after.len());
        let patch = whole.create_patch_bytes(&self.before, &self.after);
        let (mut lines, mut number) = (Lines::default(), 0);
        for line in patch.hunks().iter().flat_map(|hunk| hunk.lines()) {
            number += u32::from(!matches!(line, Line::Delete(_)));
            match line {
                Line::Context(_) => lines.moved.push(Some(number)),
                Line::Insert(_) => lines.added += 1,
                Line::Delete(_) => {
                    lines.removed += 1;
                    lines.moved.push(None);
                }
            }
        }
        lines
    }
}

pub(crate) fn plain(file: &str) -> &str {
    file.trim_start_matches("./")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_lines_are_found_again() {
        let mut edit = Edit::of(b"a\nb\nc\nd\n".to_vec());
        edit.after = b"new\na\nc\nnewer\nd\n".to_vec();
        assert_eq!(edit.lines().moved, [Some(2), None, Some(3), Some(5)]);
        assert_eq!(edit.size(), (2, 1));
    }
}
