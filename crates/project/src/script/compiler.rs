//! The tools that a build script gets. Each is a link to our own executable.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf, absolute};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use crashproof_binary::Architecture;
use crashproof_build::{Zig, dialect};
use crashproof_cache::{At, scratch, sha256, write};
use crashproof_emulator::target::{self, QEMU};
use object::read::archive::ArchiveFile;
use serde::{Deserialize, Serialize};

use super::command_line::CommandLine;
use super::{FUZZER, NOTES, PROCESSOR, TOOLS};
use crate::symbols::{Symbols, needed};
use crate::tools::output;

/// Where an object came from. The note is named by the object's hash.
#[derive(Serialize, Deserialize)]
struct Note {
    folder: PathBuf,
    source: PathBuf,
    /// All that decides its text.
    options: Vec<String>,
    /// The lines that stand for those options.
    preamble: String,
    refused: Vec<String>,
    is_cxx: bool,
}

struct Compiler {
    zig: Zig,
    architecture: Architecture,
    notes: PathBuf,
    is_cxx: bool,
}

struct Member {
    name: String,
    hash: String,
    symbols: Symbols,
}

impl Member {
    fn new(name: String, object: &[u8]) -> Result<Self> {
        let symbols = Symbols::of(object).with_context(|| format!("{name} is no object file"))?;
        Ok(Self {
            name,
            hash: sha256(object),
            symbols,
        })
    }
}

fn refuse(what: &str, options: &[String]) -> Result<()> {
    ensure!(
        options.is_empty(),
        "{what} with {}, which may change the program and which crashproof cannot carry through\n\
         help: leave that out of the script, if the program means the same without it",
        options.join(" ")
    );
    Ok(())
}

fn write_program(path: &Path, contents: &[u8]) -> Result<()> {
    fs::remove_file(path).ok();
    write(path, contents)?;
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(0o755)).at(path)?)
}

impl Compiler {
    /// Two links may note one file at once.
    fn keep(&self, name: &str, contents: &[u8]) -> Result<()> {
        let (draft, path) = (
            self.notes.join(format!("draft-{}", std::process::id())),
            self.notes.join(name),
        );
        write_program(&draft, contents)?;
        fs::create_dir_all(path.parent().unwrap_or(&self.notes))?;
        Ok(fs::rename(draft, &path).at(path)?)
    }

    /// `$CXX` takes a `.c` file for C++.
    fn is_cxx_in_c_file(&self, line: &CommandLine, source: &Path) -> bool {
        let is_cxx = line.language.as_ref().map_or(self.is_cxx, |it| it == "c++");
        is_cxx && source.extension().is_some_and(|ending| ending == "c")
    }

    /// They come before the source.
    fn options(&self, line: &CommandLine, source: &Path) -> Vec<String> {
        let mut options = [&line.preprocessor[..], &line.dialect].concat();
        if self.is_cxx_in_c_file(line, source) {
            options.extend(["-x".into(), "c++".into()]);
        }
        options
    }

    fn note(&self, line: &CommandLine, source: &Path, object: &[u8]) -> Result<()> {
        let note = Note {
            folder: std::env::current_dir()?,
            source: absolute(source)?,
            options: self.options(line, source),
            preamble: dialect::line(&line.dialect) + &line.directives,
            refused: line.refused.clone(),
            is_cxx: self.is_cxx_in_c_file(line, source),
        };
        self.keep(
            &format!("{}.json", sha256(object)),
            &serde_json::to_vec(&note)?,
        )
    }

    /// Gives the name of the member's self-contained source among the notes.
    fn source_of(&self, Member { name, hash, .. }: &Member) -> Result<String> {
        let note = fs::read(self.notes.join(format!("{hash}.json")));
        let note = note.ok().with_context(|| {
            format!("{name} was not compiled from C or C++ by $CC or $CXX, or is a shared library")
        })?;
        let note: Note = serde_json::from_slice(&note)?;
        refuse(
            &format!("{} is compiled", note.source.display()),
            &note.refused,
        )?;
        let file = note.source.file_name().unwrap_or_default().display();
        let stored = format!("{hash:.16}/{file}{}", if note.is_cxx { "c" } else { "" });
        if !self.notes.join(&stored).exists() {
            let text = self
                .zig
                .self_contained(&note.folder, &note.source, &note.options)?;
            self.keep(&stored, &[note.preamble.into_bytes(), text].concat())?;
        }
        Ok(stored)
    }

    fn link_fuzzer(&self, line: &CommandLine, program: &Path) -> Result<()> {
        refuse(
            &format!("{} is linked", program.display()),
            &line.refused_to_linker,
        )?;
        let (mut roots, mut library) = (Vec::new(), Vec::new());
        for source in &line.sources {
            let folder = scratch()?;
            let (mut compiler, object) = (
                self.zig.plain_compiler(self.is_cxx, folder.path()),
                folder.path().join("object.o"),
            );
            output(
                compiler
                    .args(self.options(line, source))
                    .arg("-c")
                    .arg(source)
                    .arg("-o")
                    .arg(&object),
            )?;
            let object = fs::read(object)?;
            self.note(line, source, &object)?;
            roots.push(Member::new(source.display().to_string(), &object)?);
        }
        for path in &line.linked {
            let bytes = fs::read(path).at(path)?;
            let Ok(archive) = ArchiveFile::parse(&*bytes) else {
                roots.push(Member::new(path.display().to_string(), &bytes)?);
                continue;
            };
            for member in archive.members() {
                let member = member?;
                let name = format!(
                    "{}({})",
                    path.display(),
                    String::from_utf8_lossy(member.name())
                );
                let members = if line.whole.contains(path) {
                    &mut roots
                } else {
                    &mut library
                };
                // A thin archive holds only the paths of its members.
                let beside = path.with_file_name(OsStr::from_bytes(member.name()));
                let object = match member.is_thin() {
                    true => fs::read(&beside).at(&beside)?,
                    false => member.data(&*bytes)?.to_owned(),
                };
                members.push(Member::new(name, &object)?);
            }
        }
        let [wanting, offered] =
            [&roots, &library].map(|all| Vec::from_iter(all.iter().map(|member| &member.symbols)));
        let mut text = FUZZER.to_owned();
        for member in roots.iter().chain(
            needed(&wanting, &offered)
                .into_iter()
                .map(|index| &library[index]),
        ) {
            text += &(self.source_of(member)? + "\n");
        }
        write_program(program, text.as_bytes())
    }

    /// A build may run a program that it has linked, or look for text in it. So it gets a script that
    /// calls QEMU, followed by the program's bytes. A program for the other processor runs as it is.
    fn make_runnable(&self, program: &Path) -> Result<()> {
        let bytes = fs::read(program).at(program)?;
        let name = sha256(&bytes);
        self.keep(&name, &bytes)?;
        let script = format!("#!/bin/sh\nexec {QEMU} \"${NOTES}/{name}\" \"$@\"\n");
        write_program(program, &[script.into_bytes(), bytes].concat())
    }

    fn run(&self, line: &CommandLine) -> Result<bool> {
        let links = !line.has(&[
            "-c",
            "-E",
            "-S",
            "-M",
            "-MM",
            "-shared",
            "-r",
            "-fsyntax-only",
            "-###",
        ]) && line.sources.len() + line.linked.len() > 0;
        let program = line.output.as_deref().unwrap_or(Path::new("a.out"));
        if links && line.is_fuzzer {
            return self.link_fuzzer(line, program).map(|()| true);
        }
        if line.has(&["-c"]) && !line.has(&["-E", "-S"]) && !line.sources.is_empty() {
            let done = line.sources.iter().map(|source| self.compile(line, source));
            return Ok(done
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .all(|is_done| is_done));
        }
        // Meson asks these two things, which zig's driver does not answer as clang's does.
        if line.has(&["-Wl,--version"]) {
            return Ok(self.zig.tool("ld.lld").arg("--version").status()?.success());
        }
        let mut words = line.passed.clone();
        if line.has(&["-"]) && line.language.is_none() {
            words.splice(
                ..0,
                ["-x", if self.is_cxx { "c++" } else { "c" }].map(String::from),
            );
        }
        let is_done = self.pass_on(&words)?;
        if is_done && links && self.architecture == target::ARCHITECTURE && program.is_file() {
            self.make_runnable(program)?;
        }
        Ok(is_done)
    }

    fn pass_on(&self, words: &[String]) -> Result<bool> {
        let folder = scratch()?;
        Ok(self
            .zig
            .plain_compiler(self.is_cxx, folder.path())
            .args(words)
            .status()?
            .success())
    }

    /// One at a time, since zig would make one object of several sources.
    fn compile(&self, line: &CommandLine, source: &Path) -> Result<bool> {
        let mut words = line.passed.clone();
        words.retain(|word| source == Path::new(word) || !line.sources.contains(&word.into()));
        if self.is_cxx_in_c_file(line, source) {
            words.splice(..0, ["-x".into(), "c++".into()]);
        }
        let is_done = self.pass_on(&words)?;
        let beside = Path::new(source.file_name().unwrap_or_default()).with_extension("o");
        if is_done && let Ok(object) = fs::read(line.output.as_ref().unwrap_or(&beside)) {
            self.note(line, source, &object)?;
        }
        Ok(is_done)
    }
}

/// Does the work of a tool, if a build script has started this executable as one.
pub fn stand_in() -> Option<ExitCode> {
    let notes = PathBuf::from(std::env::var_os(NOTES)?);
    let mut words = std::env::args_os();
    let name = PathBuf::from(words.next()?);
    let (_, tool) = TOOLS.into_iter().find(|(_, tool)| name.ends_with(tool))?;
    let run = || {
        let named = std::env::var(PROCESSOR).unwrap_or_default();
        let architecture = Architecture::named(&named).unwrap_or_default();
        let zig = Zig::find()?.on(architecture);
        if ["ar", "ranlib"].contains(&tool) {
            return Ok(zig.tool(tool).args(words).status()?.success());
        }
        let line = CommandLine::parse(
            words
                .map(|word| word.to_string_lossy().into_owned())
                .collect(),
        )?;
        Compiler {
            zig,
            architecture,
            notes,
            is_cxx: tool == "c++",
        }
        .run(&line)
    };
    let is_done = run().unwrap_or_else(|error: anyhow::Error| {
        eprintln!("error: {error:#}");
        false
    });
    Some(u8::from(!is_done).into())
}
