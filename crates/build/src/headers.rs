//! The system headers that the user's sources see: ours, then those of libc++, musl and Linux.
//!
//! Libraries are written for glibc. `runtime/include/` supplies what musl's headers lack.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crashproof_binary::Architecture;
use crashproof_cache::{At, Entry, FileError, Key, write};

use crate::language::Language;
use crate::{Clang, carried, target};

const OURS: &str = "runtime/include/";

/// zig ships glibc's headers too. These need nothing else of glibc.
const FROM_GLIBC: &[&str] = &[
    "sys/bitypes.h",
    "sys/queue.h",
    "sys/socketvar.h",
    "sys/ttychars.h",
    "sys/unistd.h",
    "termio.h",
];

/// It comes with the machine's clang, whose other headers must stay out of sight.
const PROVIDER: &str = "fuzzer/FuzzedDataProvider.h";

/// Folders of zig's library, in the order in which `zig cc` and `zig c++` search them.
const CXX_FIRST: &[&str] = &["libcxx/include", "libcxxabi/include"];
const CXX_LAST: &[&str] = &["libunwind/include"];

fn for_c(architecture: Architecture) -> [String; 5] {
    [
        "include".to_owned(),
        format!("libc/include/{}-linux-musl", architecture.name()),
        "libc/include/generic-musl".to_owned(),
        format!("libc/include/{}-linux-any", target::of(architecture).family),
        "libc/include/any-linux-any".to_owned(),
    ]
}

pub struct Headers {
    architecture: Architecture,
    library: PathBuf,
    /// Ours, and the copies.
    extra: PathBuf,
}

impl Headers {
    /// `library` is zig's.
    pub fn prepare(
        library: &Path,
        architecture: Architecture,
        has_cxx: bool,
    ) -> Result<Headers, FileError> {
        let library = library.to_owned();
        let ours = carried::files(OURS).map(|(name, text)| (&name[OURS.len()..], text.into()));
        let mut files: Vec<(&str, Vec<u8>)> = ours.collect();
        for name in FROM_GLIBC {
            let path = library.join("libc/include/generic-glibc").join(name);
            files.push((name, fs::read(&path).at(&path)?));
        }
        let clang = has_cxx.then(Clang::find).and_then(Result::ok);
        let provider = clang.and_then(|clang| fs::read(clang.headers().join(PROVIDER)).ok());
        files.extend(provider.map(|text| (PROVIDER, text)));

        let key = Key::of(
            files
                .iter()
                .flat_map(|(name, text)| [name.as_bytes(), text]),
        );
        let entry = Entry::new("headers", &key);
        let save = |draft: &Path| {
            let mut files = files.iter();
            files.try_for_each(|(name, text)| write(&draft.join(name), text))
        };
        let extra = entry.ensure(save)?.to_owned();
        Ok(Headers {
            architecture,
            library,
            extra,
        })
    }

    /// For clang, which has no folder of its own.
    pub fn options(&self, language: Language) -> Vec<OsString> {
        let (first, last) = match language {
            Language::C => (&[][..], &[][..]),
            Language::Cxx => (CXX_FIRST, CXX_LAST),
        };
        let in_zig = |names: &[&str]| Vec::from_iter(names.iter().map(|n| self.library.join(n)));
        let ours = vec![self.extra.clone()];
        let before = Vec::from_iter(first.first().map(|_| self.extra.join("libc++")));
        let c = for_c(self.architecture).map(|name| self.library.join(name));
        let folders = [before, in_zig(first), ours, c.into(), in_zig(last)].concat();
        let option = |folder: PathBuf| ["-isystem".into(), folder.into()];
        folders.into_iter().flat_map(option).collect()
    }

    /// For `zig cc`, which puts its own folders first.
    pub fn options_after_zig(&self) -> [OsString; 2] {
        ["-idirafter".into(), self.extra.clone().into()]
    }
}
