//! Things that are compiled once, kept in folders named by the hash of all that went into them.
//!
//! An entry is made under a lock and appears by one rename, so concurrent runs share the work and
//! a killed run leaves nothing that a later one would believe.

use std::fmt;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sha2::{Digest, Sha256};
pub use tempfile::TempDir as Scratch;

/// The folder of this version of the cache's layout.
const LAYOUT: &str = "v1";

static OWN_SCRATCH: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The SHA-256 hash of `bytes`, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The name of an entry: a hash of a sequence of byte strings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key(String);

impl Key {
    pub fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Key {
        let hashes: String = parts.into_iter().map(|p| sha256(p.as_ref())).collect();
        Key(sha256(hashes.as_bytes())[..32].to_owned())
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// A failed operation on a file or folder.
#[derive(Debug)]
pub struct FileError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for FileError {}

/// Gives an I/O error its place.
pub trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, FileError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, FileError> {
        self.map_err(|cause| FileError {
            path: path.as_ref().to_owned(),
            cause,
        })
    }
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), FileError> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).at(folder)?;
    }
    fs::write(path, contents).at(path)
}

/// The same at once, so that a kill or a full disk leaves the old file or the new.
pub fn replace(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    let draft = path.with_extension(format!("draft-{}", std::process::id()));
    let replaced = write(&draft, contents).and_then(|()| fs::rename(&draft, path).at(path));
    replaced.inspect_err(|_| _ = fs::remove_file(&draft))
}

/// A fresh folder for temporary files, which is removed when it is dropped.
pub fn scratch() -> Result<Scratch, FileError> {
    let folder = Scratch::with_prefix("crashproof-").at(std::env::temp_dir())?;
    let mut own = OWN_SCRATCH.lock().unwrap_or_else(PoisonError::into_inner);
    own.retain(|path| path.exists());
    own.push(folder.path().to_owned());
    Ok(folder)
}

/// Removes every scratch folder of this process, which is about to end without dropping them.
pub fn remove_own_scratch() {
    for path in OWN_SCRATCH
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .drain(..)
    {
        fs::remove_dir_all(path).ok();
    }
}

/// `$CRASHPROOF_CACHE`, or else `crashproof` in the user's cache folder.
pub fn root() -> PathBuf {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|v| !v.is_empty())
            .map(PathBuf::from)
    };
    let root = variable("CRASHPROOF_CACHE").unwrap_or_else(|| {
        let home = || std::env::home_dir().unwrap_or_default().join(".cache");
        variable("XDG_CACHE_HOME")
            .unwrap_or_else(home)
            .join("crashproof")
    });
    std::path::absolute(&root).unwrap_or(root)
}

/// The folder of all entries. Removing it loses nothing but time.
pub fn entries() -> PathBuf {
    root().join(LAYOUT)
}

/// One folder of the cache, which may not have been made yet.
#[derive(Clone, Debug)]
pub struct Entry(PathBuf);

impl Entry {
    pub fn new(kind: &str, key: &Key) -> Entry {
        Entry(entries().join(kind).join(&key.0))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn exists(&self) -> bool {
        self.0.is_dir()
    }

    /// Unless the entry exists, has `make` fill an empty folder, which then becomes the entry.
    pub fn ensure<E: From<FileError>>(
        &self,
        make: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<&Path, E> {
        if self.exists() {
            return Ok(&self.0);
        }
        let parent = self.0.parent().expect("an entry lies in the cache");
        fs::create_dir_all(parent).at(parent)?;
        let lock_path = self.0.with_extension("lock");
        let lock = File::create(&lock_path).at(&lock_path)?;
        lock.lock().at(&lock_path)?;
        if !self.exists() {
            // Its name is new, because a compiler that outlived a killed run may still be writing.
            let draft = tempfile::TempDir::with_prefix_in("draft-", parent).at(parent)?;
            make(draft.path())?;
            fs::rename(draft.path(), &self.0).at(&self.0)?;
        }
        Ok(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicUsize, Ordering};

    #[test]
    fn keys_tell_where_parts_end() {
        assert_ne!(Key::of(["ab", "c"]), Key::of(["a", "bc"]));
    }

    #[test]
    fn concurrent_runs_make_an_entry_once() {
        let folder = scratch().unwrap();
        let entry = Entry(folder.path().join("entry"));
        let made = AtomicUsize::new(0);
        let make = |draft: &Path| {
            made.fetch_add(1, Ordering::SeqCst);
            write(&draft.join("file"), "whole")
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert!(entry.ensure(make).unwrap().join("file").exists()));
            }
        });
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn a_failure_leaves_no_entry() {
        let folder = scratch().unwrap();
        let entry = Entry(folder.path().join("entry"));
        let failed = entry.ensure(|draft| {
            write(&draft.join("file"), "half")?;
            write(&draft.join("file/below"), "")
        });
        assert!(failed.is_err());
        assert!(!entry.exists());
    }
}
