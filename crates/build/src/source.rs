//! A source file with its `#include`s expanded and its macros untouched. It needs no other file,
//! and its line markers say where each line came from.

use std::collections::BTreeSet;
use std::path::Path;

use crate::{Error, Request, Zig, zig};

/// Macros that compilers define on other architectures, and never on RISC-V.
const FOREIGN_MACROS: &[&str] = &[
    "__x86_64__",
    "__x86_64",
    "__amd64__",
    "__amd64",
    "__i386__",
    "_M_X64",
    "_M_AMD64",
    "_M_IX86",
    "__SSE2__",
    "__SSSE3__",
    "__SSE4_1__",
    "__SSE4_2__",
    "__AVX__",
    "__AVX2__",
    "__AVX512F__",
    "__BMI2__",
    "__aarch64__",
    "__arm__",
    "_M_ARM64",
    "__ARM_NEON",
    "__ARM_NEON__",
    "__powerpc64__",
    "__s390x__",
];

/// clang puts this line before each `#if`, and three more after it. Only the marker that follows
/// them tells where the `#if` was.
const WRAPPER: &str = "#if 0 /* disabled by -frewrite-includes */";
const WRAPPER_END: usize = 3;

#[derive(Debug)]
pub struct Source {
    /// A relative path, distinct among the sources of one program.
    pub name: String,
    pub text: Vec<u8>,
}

/// A conditional of the preprocessor that may choose other code on another architecture.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ArchitectureTest {
    pub file: String,
    pub line: u32,
    pub name: &'static str,
}

impl Source {
    /// Expands `file`, and saves the result under its name in `folder`.
    pub(crate) fn expand(
        zig: &Zig,
        request: &Request,
        flags: &[String],
        file: &Path,
        index: usize,
        folder: &Path,
    ) -> Result<Source, Error> {
        let mut command = zig.cc(folder);
        command.args(flags).args(["-E", "-frewrite-includes"]);
        for include in &request.include_folders {
            command.arg("-I").arg(include);
        }
        // A compiler takes a name that starts with one of these for an option.
        let like_option = file.to_string_lossy().starts_with(['-', '@']);
        command.arg(Path::new(if like_option { "." } else { "" }).join(file));
        let what = file.display().to_string();
        let text = zig::run(&mut command, |output| Error::Compile { what, output })?;

        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let name = format!("sources/{index}-{stem:.64}.c");
        crashproof_cache::write(&folder.join(&name), &text)?;
        Ok(Source { name, text })
    }

    /// Calls `visit` with the file, number and text of each line outside the system's headers.
    fn own_lines(&self, mut visit: impl FnMut(&str, u32, &str)) {
        let text: Vec<_> = lines(&self.text).map(String::from_utf8_lossy).collect();
        let mut place = None;
        let mut wrapped: Option<Vec<&str>> = None;
        for line in text.iter().map(|line| &**line) {
            if let Some(marker) = Marker::parse(line) {
                place = Some(marker).filter(|m| !m.system && !m.file.starts_with('<'));
                if let (Some(lines), Some(marker)) = (wrapped.take(), &place) {
                    let conditional = &lines[..lines.len().saturating_sub(WRAPPER_END)];
                    let first = marker.line.saturating_sub(conditional.len() as u32);
                    (first..)
                        .zip(conditional)
                        .for_each(|(n, line)| visit(&marker.file, n, line));
                }
            } else if let Some(lines) = &mut wrapped {
                lines.push(line);
            } else if line == WRAPPER {
                wrapped = Some(Vec::new());
            } else if let Some(marker) = &mut place {
                visit(&marker.file, marker.line, line);
                marker.line += 1;
            }
        }
    }

    /// The user's files that went into this one, spelled as in the debug information.
    pub fn files(&self) -> BTreeSet<String> {
        let mut files = BTreeSet::new();
        self.own_lines(|file, _, _| {
            if !files.contains(file) {
                files.insert(file.to_owned());
            }
        });
        files
    }

    pub fn architecture_tests(&self) -> BTreeSet<ArchitectureTest> {
        let mut tests = BTreeSet::new();
        let mut continued = false;
        self.own_lines(|file, line, text| {
            let directive = text.trim_start().strip_prefix('#').map(str::trim_start);
            let conditional = continued
                || directive.is_some_and(|d| d.starts_with("if") || d.starts_with("elif"));
            continued = conditional && text.ends_with('\\');
            let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            if conditional
                && let Some(name) = words.find_map(|w| FOREIGN_MACROS.iter().find(|&&m| m == w))
            {
                let file = file.to_owned();
                tests.insert(ArchitectureTest { file, line, name });
            }
        });
        tests
    }
}

/// The lines of a file as a C compiler counts them: each ends in LF, CR LF or CR.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|&byte| byte == b'\n');
    lines.flat_map(|line| {
        line.strip_suffix(b"\r")
            .unwrap_or(line)
            .split(|&byte| byte == b'\r')
    })
}

/// A line such as `# 12 "lib/a.h" 2 3`, where the flag 3 means a system header.
struct Marker {
    line: u32,
    file: String,
    system: bool,
}

impl Marker {
    fn parse(text: &str) -> Option<Marker> {
        let (line, rest) = text.strip_prefix("# ")?.split_once(" \"")?;
        let (file, flags) = rest.rsplit_once('"')?;
        Some(Marker {
            line: line.parse().ok()?,
            file: unescape(file),
            system: flags.split(' ').any(|flag| flag == "3"),
        })
    }
}

/// clang writes each byte outside printable ASCII as three octal digits.
fn unescape(mut text: &str) -> String {
    let mut bytes = Vec::new();
    while let Some((before, escape)) = text.split_once('\\') {
        bytes.extend(before.bytes());
        let octal = escape
            .get(..3)
            .and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let (byte, length) = match (octal, escape.bytes().next()) {
            (Some(byte), _) => (byte, 3),
            (_, Some(b't')) => (b'\t', 1),
            (_, Some(b'n')) => (b'\n', 1),
            (_, Some(byte @ (b'\\' | b'"'))) => (byte, 1),
            _ => (b'\\', 0),
        };
        bytes.push(byte);
        text = &escape[length..];
    }
    bytes.extend(text.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
