//! Writes a manifest for the harnesses in a tree. Each gets the files that it needs to link: every
//! source is compiled once, and symbols are followed as a linker follows them into an archive.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use crashproof_build::{HARNESS, Zig, is_source, lines};
use crashproof_cache::{At, Scratch, scratch, write};
use rayon::prelude::*;

use crate::cargo;
use crate::manifest::{self, Target, is_name, spelled};
use crate::symbols::{Symbols, needed};

const MOST_FILES: usize = 200_000;
const DEEPEST: u32 = 32;
/// A source that calls the harness, and so makes the linker look for all that it needs.
const MAIN: &str = "main.c";
/// A tree with one of these has headers and macros that only its own build can make.
const CONFIGURED_BY: [&str; 4] = ["configure", "configure.ac", "CMakeLists.txt", "meson.build"];

/// Without hidden folders, links, and what crashproof has written.
fn walk(root: &Path, below: &Path, depth: u32, found: &mut Vec<PathBuf>) -> Result<()> {
    let folder = root.join(below);
    if depth > DEEPEST || folder.join("program.elf").exists() {
        return Ok(());
    }
    for entry in fs::read_dir(&folder).at(&folder)? {
        let entry = entry.at(&folder)?;
        let (path, kind) = (below.join(entry.file_name()), entry.file_type()?);
        if kind.is_dir() && !entry.file_name().to_string_lossy().starts_with('.') {
            walk(root, &path, depth + 1, found)?;
        } else if kind.is_file() {
            found.push(path);
            ensure!(
                found.len() <= MOST_FILES,
                "the tree has more than {MOST_FILES} files; name a folder in it"
            );
        }
    }
    Ok(())
}

fn distance(a: &Path, b: &Path) -> usize {
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    a.iter().count() + b.iter().count() - 2 * shared
}

struct Tree<'a> {
    root: &'a Path,
    /// Sorted.
    files: Vec<PathBuf>,
    objects: Scratch,
}

impl Tree<'_> {
    /// The folders in which the headers of a file are found, each time the nearest.
    fn include_folders(&self, source: &Path) -> BTreeSet<PathBuf> {
        let (mut folders, mut seen, mut pending) = (BTreeSet::new(), BTreeSet::new(), vec![source]);
        while let Some(file) = pending.pop() {
            let text = fs::read(self.root.join(file)).unwrap_or_default();
            for line in lines(&text).map(String::from_utf8_lossy) {
                let directive = line
                    .trim_start()
                    .strip_prefix('#')
                    .and_then(|d| d.trim_start().strip_prefix("include"));
                let Some(name) = directive
                    .and_then(|rest| rest.split(['"', '<', '>']).nth(1))
                    .map(Path::new)
                else {
                    continue;
                };
                let candidates = self.files.iter().filter(|other| other.ends_with(name));
                if let Some(header) = candidates.min_by_key(|other| distance(file, other)) {
                    let folder = header.ancestors().nth(name.iter().count());
                    let is_beside = folder == file.parent() && line.contains('"');
                    folders.extend(folder.filter(|_| !is_beside).map(Path::to_owned));
                    pending.extend(seen.insert(header).then_some(header.as_path()));
                }
            }
        }
        folders
    }

    fn object_of(&self, source: &Path) -> PathBuf {
        let index = self.files.partition_point(|file| file.as_path() < source);
        self.objects.path().join(format!("{index}.o"))
    }

    /// Whether these files are all that their harness needs.
    fn links(&self, zig: &Zig, files: &[&PathBuf]) -> bool {
        let folder = self.objects.path();
        let is_cxx = files
            .iter()
            .any(|file| file.extension().is_some_and(|it| it != "c"));
        let objects = Vec::from_iter(files.iter().map(|file| self.object_of(file)));
        let mut linker = zig.plain_compiler(is_cxx, folder);
        linker.args(&objects).arg(folder.join(MAIN));
        linker
            .args(["-Wl,--gc-sections", "-o"])
            .arg(folder.join("program"));
        objects.iter().all(|it| it.exists()) && crate::tools::output(&mut linker).is_ok()
    }

    fn symbols(&self, zig: &Zig, source: &Path) -> Result<Symbols> {
        let (folder, object) = (scratch()?, self.object_of(source));
        let mut compiler = zig.plain_compiler(false, folder.path());
        for include in self.include_folders(source) {
            compiler.arg("-I").arg(self.root.join(include));
        }
        crate::tools::output(
            compiler
                .args(["-c", "-ffunction-sections", "-fdata-sections"])
                .arg(self.root.join(".").join(source))
                .arg("-o")
                .arg(&object),
        )?;
        Symbols::of(&fs::read(object)?)
    }

    /// The files beside a harness that have its name and one of these endings.
    fn beside(&self, harness: &Path, endings: &[&str]) -> Vec<String> {
        let stem = harness.with_extension("").into_os_string();
        let paths = endings.iter().map(|ending| {
            PathBuf::from(std::ffi::OsString::from_iter([
                &stem,
                std::ffi::OsStr::new(ending),
            ]))
        });
        paths
            .filter(|path| self.root.join(path).exists())
            .map(|path| spelled(&path))
            .collect()
    }
}

pub struct Discovery {
    /// Of a manifest.
    pub text: String,
    /// The sources that do not compile by themselves.
    pub not_compiled: Vec<PathBuf>,
    /// The harnesses that lack something.
    pub not_linked: Vec<PathBuf>,
}

/// The text of a manifest for `root`, and the sources that do not compile by themselves.
pub fn discover(root: &Path, zig: &Zig) -> Result<(String, Vec<PathBuf>)> {
    survey(root, zig).map(|found| (found.text, found.not_compiled))
}

pub fn survey(root: &Path, zig: &Zig) -> Result<Discovery> {
    const COMMENT: &str = "`crashproof prove` proves these targets.";
    if root.join("fuzz/Cargo.toml").is_file() {
        return Ok(Discovery {
            text: manifest::text(COMMENT, &cargo::targets(root, Path::new("fuzz"))?)?,
            not_compiled: Vec::new(),
            not_linked: Vec::new(),
        });
    }
    let mut tree = Tree {
        root,
        files: Vec::new(),
        objects: scratch()?,
    };
    let calls = format!("int {HARNESS}();\nint main(void) {{ return {HARNESS}(); }}\n");
    write(&tree.objects.path().join(MAIN), calls)?;
    walk(root, Path::new(""), 0, &mut tree.files)?;
    tree.files.sort();
    let sources = Vec::from_iter(tree.files.iter().filter(|file| is_source(file)));
    let mentions_harness = |file: &&&PathBuf| {
        String::from_utf8_lossy(&fs::read(root.join(file)).unwrap_or_default()).contains(HARNESS)
    };
    ensure!(
        sources.iter().any(|file| mentions_harness(&file)),
        "no C or C++ file in {} has `{HARNESS}`",
        root.display()
    );
    let compiled: Vec<_> = sources
        .par_iter()
        .map(|file| tree.symbols(zig, file).ok())
        .collect();
    let (good, bad): (Vec<_>, Vec<_>) = sources
        .into_iter()
        .zip(compiled)
        .partition(|(_, symbols)| symbols.is_some());
    let good = Vec::from_iter(
        good.into_iter()
            .filter_map(|(file, symbols)| Some((file, symbols?))),
    );

    let none = Symbols::default();
    let unknown = bad
        .iter()
        .map(|(file, _)| file)
        .filter(mentions_harness)
        .map(|file| (*file, &none));
    let harnesses = good.iter().filter(|(_, symbols)| symbols.defines(HARNESS));
    let (mut targets, mut not_linked) = (BTreeMap::new(), Vec::new());
    for (harness, symbols) in harnesses
        .map(|(file, symbols)| (*file, symbols))
        .chain(unknown)
    {
        let mut library = Vec::from_iter(
            good.iter()
                .filter(|(_, s)| !s.defines(HARNESS) && !s.defines("main")),
        );
        library.sort_by_key(|(file, _)| distance(harness, file));
        let chosen = needed(
            &[symbols],
            &Vec::from_iter(library.iter().map(|(_, symbols)| symbols)),
        );
        let files = Vec::from_iter(
            [harness]
                .into_iter()
                .chain(chosen.into_iter().map(|index| library[index].0)),
        );
        // Where every source compiles, whatever is missing is not in the tree.
        if !bad.is_empty() && !tree.links(zig, &files) {
            not_linked.push(harness.clone());
        }
        let folders = BTreeSet::from_iter(files.iter().flat_map(|file| tree.include_folders(file)));
        let mut target = Target::default();
        target.files = files.iter().map(|file| spelled(file)).collect();
        target.include = folders.iter().map(|folder| spelled(folder)).collect();
        target.hints = tree.beside(harness, &[".hints"]).pop();
        target.seeds = tree.beside(harness, &["_seed_corpus", "_corpus"]);
        target.dictionaries = tree.beside(harness, &[".dict"]);

        let stem = harness
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(' ', "_");
        let stem = Some(stem)
            .filter(|stem| is_name(stem))
            .unwrap_or("target".into());
        let mut names = [stem.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}")));
        targets.insert(
            names
                .find(|name| !targets.contains_key(name))
                .expect("they have no end"),
            target,
        );
    }
    ensure!(
        !targets.is_empty(),
        "no file in {} defines `{HARNESS}`",
        root.display()
    );
    let needs_configuring = CONFIGURED_BY.iter().find(|name| root.join(name).exists());
    if let Some(file) = needs_configuring.filter(|_| not_linked.len() == targets.len()) {
        bail!(
            "no harness links, and {} of the sources do not compile; the tree has a `{file}`\n\
             help: configure it first, so that its generated headers exist, or use `crashproof build`",
            bad.len()
        );
    }
    Ok(Discovery {
        text: manifest::text(COMMENT, &targets)?,
        not_compiled: bad.into_iter().map(|(file, _)| file.clone()).collect(),
        not_linked,
    })
}
