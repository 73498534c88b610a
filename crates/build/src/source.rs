//! A source file with its `#include`s expanded and its macros untouched. It needs no other file,
//! and its line markers say where each line came from.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::command::run;
use crate::language::Language;
use crate::{Error, Request};

#[derive(Debug)]
pub struct Source {
    /// A relative path, distinct among the sources of one program.
    pub name: String,
    pub text: Vec<u8>,
    /// The user's files that went into it, named as in the debug information, with their contents.
    pub parts: BTreeMap<String, Vec<u8>>,
}

impl Source {
    /// Expands one of the request's files.
    pub(crate) fn expand(
        preprocessor: impl Fn(Language) -> Command,
        request: &Request,
        index: usize,
    ) -> Result<Source, Error> {
        let file = &request.files[index];
        let language = Language::of(file).unwrap_or(Language::C);
        let dialect = crate::dialect::of(file)?;
        let preprocess = |mode: &[&str]| {
            let mut command = preprocessor(language);
            request.name_file(command.args(&dialect).args(mode), file);
            let what = file.display().to_string();
            run(&mut command, |output| Error::Compile { what, output })
        };
        let mut text = preprocess(&["-E", "-frewrite-includes"])?;
        let parts = parts(&text, request);
        // That mode miscounts mixed line ends. Expanding macros too costs only exact columns.
        if parts.values().any(|part| mixes_line_ends(part)) {
            text = preprocess(&["-E"])?;
        }

        let extension = if language == Language::Cxx { "cc" } else { "c" };
        let name = name_in_bundle(index, file, extension);
        Ok(Source { name, text, parts })
    }

    /// A Rust file, which is kept only to be quoted. A line marker says where it came from.
    pub(crate) fn of_plain_file(index: usize, file: &Path, contents: Vec<u8>) -> Source {
        let path = file.to_string_lossy().into_owned();
        let quoted = path.replace('\\', r"\\").replace('\n', r"\n");
        Source {
            name: name_in_bundle(index, file, "rs"),
            text: [format!("# 1 \"{quoted}\"\n").as_bytes(), &contents].concat(),
            parts: BTreeMap::from([(path, contents)]),
        }
    }

    /// One that a bundle has kept. Its parts have names, but no contents.
    pub fn stored(name: String, text: Vec<u8>) -> Source {
        let files = lines(&text).filter_map(own_file);
        let parts = files.map(|file| (file, Vec::new())).collect();
        Source { name, text, parts }
    }
}

fn name_in_bundle(index: usize, file: &Path, extension: &str) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("sources/{index}-{stem:.64}.{extension}")
}

/// Reads the files that the line markers of `text` name, but for the system's headers.
fn parts(text: &[u8], request: &Request) -> BTreeMap<String, Vec<u8>> {
    let files: BTreeSet<_> = lines(text).filter_map(own_file).collect();
    // A `#line` directive can name anything.
    let read = |file: String| {
        let on_disk = || Path::new(&file).is_file().then(|| fs::read(&file).ok())?;
        let contents = request.replacements.get(&file).cloned().or_else(on_disk);
        (file, contents.unwrap_or_default())
    };
    files.into_iter().map(read).collect()
}

fn mixes_line_ends(text: &[u8]) -> bool {
    let count = |end: &[u8]| {
        text.windows(end.len())
            .filter(|&window| window == end)
            .count()
    };
    let both = count(b"\r\n");
    let kinds = [both, count(b"\r") - both, count(b"\n") - both];
    kinds.iter().filter(|&&count| count > 0).count() > 1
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

/// A line of one of the user's files, as it was compiled.
pub fn line_of<'s>(sources: &'s [Source], file: &str, number: u32) -> Option<&'s [u8]> {
    let is_file = |name: &str| name.trim_start_matches("./") == file.trim_start_matches("./");
    let part =
        |source: &'s Source| Some((source, source.parts.iter().find(|part| is_file(part.0))?.1));
    let (source, contents) = sources.iter().find_map(part)?;
    if !contents.is_empty() {
        return lines(contents).nth(number.checked_sub(1)? as usize);
    }
    let mut files = files_of(std::slice::from_ref(source));
    files
        .get_mut(file.trim_start_matches("./"))?
        .remove(&number)
}

/// The user's files, each as its lines by number. Those that the expansion has left out are missing.
pub fn files_of(sources: &[Source]) -> BTreeMap<String, BTreeMap<u32, &[u8]>> {
    let mut files: BTreeMap<String, BTreeMap<u32, &[u8]>> = BTreeMap::new();
    for source in sources {
        let (all, mut place) = (Vec::from_iter(lines(&source.text)), None);
        for (index, line) in all.iter().enumerate() {
            if let Some((number, name, is_system)) = marker(line) {
                place = (!is_system).then(|| (name.trim_start_matches("./").to_owned(), number));
            } else if let Some((name, number)) = &mut place {
                // The expansion wraps each directive that it has dealt with, and then goes back with a marker.
                let is_added = line.ends_with(b"-frewrite-includes */");
                let is_wrapper = is_added && line.starts_with(b"#if ");
                let own = if is_wrapper {
                    wrapped(&all[index + 1..])
                } else {
                    Some(line).filter(|_| !is_added)
                };
                files
                    .entry(name.clone())
                    .or_default()
                    .extend(own.map(|line| (*number, *line)));
                *number = number.saturating_add(1);
                place = place.filter(|_| !is_added);
            }
        }
    }
    // What follows the end of the last line is no line.
    for lines in files.values_mut() {
        if let Some(last) = lines.last_entry().filter(|last| last.get().is_empty()) {
            last.remove();
        }
    }
    files
}

/// The user's directive after the first line of a wrapper. A source that was expanded twice has
/// wrappers within wrappers.
pub(crate) fn wrapped<'a, 't>(lines: &'a [&'t [u8]]) -> Option<&'a &'t [u8]> {
    let is_own = |pair: &&[&[u8]]| match pair[0] {
        // An `#elif` is given an `#if` to follow.
        b"#if 0" => !pair[1].starts_with(b"#elif"),
        b"#endif" => false,
        line => !line.ends_with(b"-frewrite-includes */") && marker(line).is_none(),
    };
    lines.windows(2).find(is_own).map(|pair| &pair[0])
}

/// The line and the file in a marker such as `# 12 "lib/a.h" 2`, and whether the flag 3 calls that
/// a system header. A generator such as Bison writes `#line` instead.
pub(crate) fn marker(line: &[u8]) -> Option<(u32, String, bool)> {
    let rest = line.strip_prefix(b"#")?.trim_ascii_start();
    let generated = rest.strip_prefix(b"line ");
    let marker = String::from_utf8_lossy(generated.or(line.strip_prefix(b"# "))?);
    let (number, rest) = marker.split_once(" \"")?;
    let (file, flags) = rest.rsplit_once('"')?;
    let is_built_in = file.starts_with('<') && generated.is_none();
    let system = is_built_in || flags.split(' ').any(|flag| flag == "3");
    Some((number.parse().ok()?, unescape(file), system))
}

fn own_file(line: &[u8]) -> Option<String> {
    marker(line).and_then(|(_, file, system)| (!system).then_some(file))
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
