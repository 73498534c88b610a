//! Finds the Rust compiler that a folder chooses, and runs its cargo for our target.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;
use crate::command::first_line;

/// Only the IR is taken, so it does not matter that this target has more extensions than ours.
pub(super) const TARGET: &str = "riscv64gc-unknown-linux-musl";

/// For every crate of the program.
pub(super) const FLAGS: &[&str] = &[
    // A panic is a trap, with no message to format.
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // The IR is as for an optimised build, with its lifetimes, but nothing has optimised it.
    "-Copt-level=2",
    "-Zmir-opt-level=1",
    "-Cno-prepopulate-passes",
    "--emit=llvm-ir",
    "-Ccodegen-units=1",
    "-Zfewer-names=yes",
    "-Csymbol-mangling-version=v0",
    // No machine code is made, and nothing is linked.
    "-Clinker-plugin-lto",
    "-Cembed-bitcode=yes",
    "-Clinker=true",
    "--cap-lints=allow",
];

pub(super) fn missing() -> Error {
    Error::Compile {
        what: "a Rust target".to_owned(),
        output: "cargo and rustc are not installed\nhelp: install them with rustup".to_owned(),
    }
}

pub struct Rustc {
    /// As `rustc --version` prints it.
    pub version: String,
    sysroot: PathBuf,
}

impl Rustc {
    /// rustup lets a folder name its own toolchain.
    pub fn find(folder: &Path) -> Result<Rustc, Error> {
        let ask = |question: &[&str]| {
            first_line(Command::new("rustc").current_dir(folder).args(question)).ok_or_else(missing)
        };
        Ok(Rustc {
            version: ask(&["--version"])?,
            sysroot: ask(&["--print", "sysroot"])?.into(),
        })
    }

    fn release(&self) -> &str {
        self.version.split(' ').nth(1).unwrap_or_default()
    }

    /// The folder `library` of the component rust-src: where `$RUST_SRC_PATH` says, or else the
    /// toolchain's own, or else the copy that `scripts/setup --rust` installs.
    pub fn library_sources(&self) -> Option<PathBuf> {
        let caches = [crashproof_cache::root(), crashproof_cache::default_root()];
        let private = caches.map(|root| root.join(format!("rust-src-{}", self.release())));
        let prefixes = [self.sysroot.clone()].into_iter().chain(private);
        let installed = prefixes.map(|prefix| prefix.join("lib/rustlib/src/rust/library"));
        let named = std::env::var_os("RUST_SRC_PATH").map(PathBuf::from);
        let mut all = named.into_iter().chain(installed);
        let found = all.find(|folder| folder.join("std/Cargo.toml").is_file());
        found?.canonicalize().ok()
    }

    pub fn how_to_get_sources(&self) -> String {
        let release = self.release();
        format!(
            "run `rustup component add rust-src`, or install conda-forge's rust-src={release} \
             and name its folder `library` in RUST_SRC_PATH"
        )
    }

    /// A subcommand of cargo. `flags` go to the crates of the program, and not to build scripts.
    pub(super) fn cargo(&self, name: &str, manifest: &Path, flags: &[String]) -> Command {
        let mut cargo = Command::new(self.sysroot.join("bin/cargo"));
        cargo.args([name, "--target", TARGET, "--manifest-path"]);
        cargo.arg(manifest);
        cargo.env("RUSTC", self.sysroot.join("bin/rustc"));
        // It lets a stable compiler take the flags that begin with -Z.
        cargo.env("RUSTC_BOOTSTRAP", "1");
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo.envs([
            ("CARGO_INCREMENTAL", "0"),
            ("CARGO_PROFILE_RELEASE_LTO", "false"),
            ("CARGO_TERM_COLOR", "never"),
            // A cache of compilations would not give the IR back.
            ("RUSTC_WRAPPER", ""),
            ("RUSTC_WORKSPACE_WRAPPER", ""),
        ]);
        cargo
    }
}
