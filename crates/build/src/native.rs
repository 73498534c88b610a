//! Builds the same harness for this machine, with clang's own sanitizers and libFuzzer.

use std::path::PathBuf;
use std::process::Command;

use crashproof_cache::Scratch;
use rayon::prelude::*;

use crate::command::{first_line, run};
use crate::language::Language;
use crate::{Error, Request, Sanitizers, flags, overlay};

/// Our own build drops the code that the harness cannot reach, so the files need not define what only that calls.
const LENIENT_LINK: [&str; 2] = ["-no-pie", "-Wl,--unresolved-symbols=ignore-all"];

/// A clang that has the runtime of libFuzzer.
#[derive(Clone, Debug)]
pub struct Clang {
    command: PathBuf,
    resources: PathBuf,
}

/// A libFuzzer executable, which is removed with this.
pub struct Native {
    folder: Scratch,
}

impl Native {
    pub fn path(&self) -> PathBuf {
        self.folder.path().join("harness")
    }

    /// Its folder, and its path.
    #[doc(hidden)]
    pub fn into_parts(self) -> (Scratch, PathBuf) {
        let path = self.path();
        (self.folder, path)
    }
}

impl Clang {
    /// Takes `$CRASHPROOF_CLANG` if it is set, and else `clang` from `PATH`.
    pub fn find() -> Result<Clang, Error> {
        let command = PathBuf::from(std::env::var_os("CRASHPROOF_CLANG").unwrap_or("clang".into()));
        let resources = first_line(Command::new(&command).arg("-print-resource-dir"));
        let resources = resources.map(PathBuf::from);
        let resources = resources.filter(|folder| folder.join("include/fuzzer").is_dir());
        Ok(Clang {
            resources: resources.ok_or(Error::NoClang)?,
            command,
        })
    }

    /// Holds `fuzzer/FuzzedDataProvider.h`, which zig lacks.
    pub(crate) fn headers(&self) -> PathBuf {
        self.resources.join("include")
    }

    /// The request's own choice of sanitizers is not used.
    pub fn build(&self, request: &Request, sanitizers: Sanitizers) -> Result<Native, Error> {
        self.build_with(request, &flags::for_native(request, sanitizers), &[])
    }

    /// With the request's own checks, for files of which our build has succeeded.
    #[doc(hidden)]
    pub fn build_like_ours(&self, request: &Request) -> Result<Native, Error> {
        self.build_with(
            request,
            &flags::for_native(request, request.checks.sanitizers),
            &LENIENT_LINK,
        )
    }

    /// The commands of that build, to be run in their order.
    #[doc(hidden)]
    pub fn plan(&self, request: &Request) -> Result<(Native, Vec<Command>), Error> {
        let mut flags = flags::for_native(request, request.checks.sanitizers);
        flags.push("-g0".to_owned());
        self.steps(request, &flags, &LENIENT_LINK)
    }

    /// With AddressSanitizer, and none of our further checks.
    #[doc(hidden)]
    pub fn build_plainly(&self, request: &Request) -> Result<Native, Error> {
        let own = [
            request.level.to_string(),
            "-fsanitize=fuzzer,address".to_owned(),
        ];
        let definitions = request.definitions.iter().map(|it| format!("-D{it}"));
        self.build_with(
            request,
            &Vec::from_iter(own.into_iter().chain(definitions)),
            &LENIENT_LINK,
        )
    }

    fn build_with(
        &self,
        request: &Request,
        flags: &[String],
        link: &[&str],
    ) -> Result<Native, Error> {
        let (native, mut steps) = self.steps(request, flags, link)?;
        let (compilers, linker) = steps.split_at_mut(request.files.len());
        let compile = |(command, file): (&mut Command, &PathBuf)| {
            let what = format!("the native build of {}", file.display());
            run(command, |output| Error::Compile { what, output }).map(drop)
        };
        let results: Vec<_> = compilers
            .par_iter_mut()
            .zip(&request.files)
            .map(compile)
            .collect();
        results.into_iter().collect::<Result<(), Error>>()?;
        run(&mut linker[0], Error::from_linker)?;
        Ok(native)
    }

    /// A command for each file, and then the linker's.
    fn steps(
        &self,
        request: &Request,
        flags: &[String],
        link: &[&str],
    ) -> Result<(Native, Vec<Command>), Error> {
        request.validate()?;
        let native = Native {
            folder: crashproof_cache::scratch()?,
        };
        let folder = native.folder.path();
        let overlay = overlay::options(request, folder)?;
        let (mut steps, mut linker) = (Vec::new(), self.command(Some(Language::Cxx), flags));
        for (index, file) in request.files.iter().enumerate() {
            let object = folder.join(format!("{index}.o"));
            let mut command = self.command(Language::of(file), flags);
            request.name_file(command.args(crate::dialect::of(file)?).args(&overlay), file);
            // A compiler that is killed then leaves nothing elsewhere.
            command
                .args(["-c", "-o"])
                .arg(&object)
                .env("TMPDIR", folder);
            linker.arg(object);
            steps.push(command);
        }
        linker
            .args(link)
            .arg("-o")
            .arg(native.path())
            .env("TMPDIR", folder);
        steps.push(linker);
        Ok((native, steps))
    }

    fn command(&self, language: Option<Language>, flags: &[String]) -> Command {
        let mut command = Command::new(&self.command);
        if language == Some(Language::Cxx) {
            // What zig's clang takes by default.
            command.args(["--driver-mode=g++", "-std=gnu++17"]);
        }
        command.args(flags);
        command
    }
}
