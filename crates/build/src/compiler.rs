//! The runs of clang that turn one of the user's sources into an object file.
//!
//! They start zig's clang directly. `zig cc` would start it in turn, hash each header for a cache
//! that is never read, and pass the result through the linker.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crashproof_binary::Architecture;
use crashproof_cache::{At, write};

use crate::ir::{self, Module};
use crate::language::Language;
use crate::{Error, Level, Request, Zig, dialect, flags, zig};

pub struct Compiler<'a> {
    pub zig: &'a Zig,
    /// Holds the expanded sources, and what is made of them.
    pub folder: &'a Path,
    pub flags: &'a [String],
}

/// A source in the compiler's folder.
pub struct Unit {
    /// Relative, because the sanitizer puts it into the program.
    pub name: String,
    /// What errors call it.
    pub what: String,
}

impl Compiler<'_> {
    pub fn clang(&self, language: Language) -> Command {
        let mut command = self.zig.clang(language);
        command.args(flags::for_clang(self.zig.architecture(), self.flags));
        command
    }

    fn run(&self, unit: &Unit, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        self.start(self.clang(Language::of_name(&unit.name)), unit, arguments)
    }

    fn start(
        &self,
        mut command: Command,
        unit: &Unit,
        arguments: &[&str],
    ) -> Result<Vec<u8>, Error> {
        let what = unit.what.clone();
        zig::run(command.current_dir(self.folder).args(arguments), |output| {
            Error::Compile { what, output }
        })
    }

    /// Runs the front end alone, and keeps its IR for [`Compiler::translated`].
    pub fn translate(&self, unit: &Unit) -> Result<(), Error> {
        let out = format!("{}.ll", unit.name);
        let mut arguments = vec!["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"];

        let dialect = dialect::of(&self.folder.join(&unit.name))?;
        arguments.extend(dialect.iter().map(String::as_str));
        arguments.extend([&unit.name, "-o", &out]);
        self.run(unit, &arguments).map(drop)
    }

    /// The `#define` lines that hold at the end of a source.
    pub fn macros(&self, unit: &Unit) -> Result<Vec<u8>, Error> {
        let dialect = dialect::of(&self.folder.join(&unit.name))?;
        let own = dialect.iter().map(String::as_str);
        self.run(unit, &Vec::from_iter(own.chain(["-E", "-dM", &unit.name])))
    }

    /// Read afresh each time, since the IR of a whole library can take gigabytes.
    pub fn translated(&self, unit: &Unit) -> Result<Module, Error> {
        let path = self.folder.join(format!("{}.ll", unit.name));
        let text = fs::read(&path).at(&path)?;
        Ok(Module::parse(&String::from_utf8_lossy(&text)))
    }

    /// Instruments a module, optimises it, and gives its object file.
    pub fn finish(
        &self,
        unit: &Unit,
        mut module: Module,
        request: &Request,
    ) -> Result<PathBuf, Error> {
        let (input, object) = (format!("{}.in.ll", unit.name), format!("{}.o", unit.name));
        let save = |module: &Module| write(&self.folder.join(&input), module.to_string());
        let (mut last, as_text) = (Vec::new(), ["-S", "-emit-llvm", &input, "-o", "-"]);
        let architecture = self.zig.architecture();
        ir::lower(&mut module, architecture);
        // Without optimisation nothing is deleted, and the sanitizer's own pass checks every access.
        if request.level != Level::O0 && !module.functions.is_empty() {
            ir::unoptimised::keep(&mut module, &request.unoptimised());
            ir::before_first_round(&mut module, architecture);
            save(&module)?;
            let mut first = self.zig.clang(Language::of_name(&unit.name));
            first.args(flags::for_first_round(architecture, self.flags));
            let text = self.start(first, unit, &as_text)?;
            module = Module::parse(&String::from_utf8_lossy(&text));
            ir::before_second_round(&mut module);
            last.extend(flags::REDZONES_ALONE);
        }
        ir::before_redzones(&mut module);
        save(&module)?;
        if architecture == Architecture::X86_64 && ir::by_value::has_large(&module) {
            let text = self.run(unit, &[&last[..], &as_text].concat())?;
            module = Module::parse(&String::from_utf8_lossy(&text));
            ir::by_value::cut(&mut module);
            save(&module)?;
            last = vec!["-Xclang", "-disable-llvm-passes"];
        }
        last.extend(["-c", &input, "-o", &object]);
        self.run(unit, &last)?;
        Ok(self.folder.join(object))
    }
}
