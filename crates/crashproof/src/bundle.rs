//! The folder that `prove` writes and `check` reads.
//!
//! Only files that an earlier report lists are ever replaced. New files are written to a draft
//! inside the folder, and moved into place when all are whole, the report last.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crashproof_build::Source;
use crashproof_cache::{At, FileError, write};
use rustix::fs::Access;

use crate::Error;
use crate::report::{Header, Report};

pub const PROGRAM: &str = "program.elf";
pub const DEBUG: &str = "program.debug";
pub const REPORT: &str = "report.json";
pub const FLAGS: &str = "flags.json";
pub const CERTIFICATE: &str = "certificate";
pub const CRASH: &str = "crash.bin";
pub const REACHED: &str = "reached.json";
pub const PATCHES: &str = "patches";
const DRAFT: &str = ".crashproof-draft";
const LARGEST_FILE: u64 = 256 << 20;

/// The files of a bundle, by their paths inside it.
pub type Files = Vec<(String, Vec<u8>)>;

/// The contents of a file, or nothing if it does not exist.
pub fn read(folder: &Path, name: &str) -> Result<Option<Vec<u8>>, FileError> {
    let path = folder.join(name);
    match fs::metadata(&path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        // A pipe or a device might never end.
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("not a regular file")).at(path),
        Ok(metadata) if metadata.len() > LARGEST_FILE => {
            let message = format!(
                "a bundle's file may have at most {} MiB",
                LARGEST_FILE >> 20
            );
            Err(io::Error::other(message)).at(path)
        }
        _ => fs::read(&path).map(Some).at(path),
    }
}

/// A file without which a folder is no bundle.
pub fn required(folder: &Path, name: &str) -> Result<Vec<u8>, Error> {
    read(folder, name)?.ok_or_else(|| {
        let help = "name the folder that `crashproof prove` was given as --out".to_owned();
        Error::new(
            format!("{} is not a bundle: it has no {name}", folder.display()),
            help,
        )
    })
}

pub fn report(folder: &Path) -> Result<Report, Error> {
    serde_json::from_slice(&required(folder, REPORT)?).map_err(|cause| {
        Error::new(
            format!("{} is not a report: {cause}", folder.join(REPORT).display()),
            None,
        )
    })
}

pub fn sources(folder: &Path) -> Result<Vec<Source>, FileError> {
    let mut sources = Vec::new();
    for path in list(folder)?
        .iter()
        .filter(|path| path.starts_with("sources"))
    {
        let name = path.to_string_lossy().into_owned();
        sources.extend(read(folder, &name)?.map(|text| Source::stored(name, text)));
    }
    Ok(sources)
}

/// Every file below `folder`, by relative path.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut found = Vec::new();
    visit(folder, Path::new(""), &mut |path| {
        found.push(path.to_owned());
        Ok::<_, FileError>(())
    })?;
    found.sort();
    Ok(found)
}

fn visit<E: From<FileError>>(
    root: &Path,
    below: &Path,
    each: &mut impl FnMut(&Path) -> Result<(), E>,
) -> Result<(), E> {
    let folder = root.join(below);
    for entry in fs::read_dir(&folder).at(&folder)? {
        let entry = entry.at(&folder)?;
        let path = below.join(entry.file_name());
        if entry.file_type().at(entry.path())?.is_dir() {
            visit(root, &path, each)?;
        } else {
            each(&path)?;
        }
    }
    Ok(())
}

/// The files that the report in `folder` claims for its bundle.
fn claimed(folder: &Path) -> Vec<PathBuf> {
    let report = read(folder, REPORT).ok().flatten().unwrap_or_default();
    match serde_json::from_slice::<Header>(&report) {
        Ok(header) => header
            .files
            .iter()
            .map(PathBuf::from)
            .chain([REPORT.into()])
            .collect(),
        Err(_) => Vec::new(),
    }
}

/// Fails unless a bundle can be written to `folder` without harm to any other file.
pub fn ensure_free(folder: &Path) -> Result<(), Error> {
    let whole = std::path::absolute(folder).at(folder)?;
    let nearest = whole
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(&whole);
    let elsewhere = "give --out a new or empty folder, or an earlier bundle".to_owned();
    if !nearest.is_dir() {
        return Err(Error::new(
            format!("{} is not a folder", nearest.display()),
            elsewhere,
        ));
    }
    rustix::fs::access(nearest, Access::WRITE_OK)
        .map_err(io::Error::from)
        .at(nearest)?;
    if nearest != whole {
        return Ok(());
    }
    // A run that was killed while it moved files has left its report in the draft.
    let ours = [claimed(folder), claimed(&folder.join(DRAFT))].concat();
    visit(folder, Path::new(""), &mut |path| {
        if path.starts_with(DRAFT) || ours.iter().any(|known| known == path) {
            return Ok(());
        }
        let (folder, path) = (folder.display(), path.display());
        let message = format!("{folder} holds {path}, which is not part of a bundle");
        Err(Error::new(message, elsewhere.clone()))
    })
}

/// Makes `folder` a bundle of `files` and `report`.
pub fn save(folder: &Path, files: &Files, report: &str) -> Result<(), Error> {
    fs::create_dir_all(folder).at(folder)?;
    let lock = File::open(folder).at(folder)?;
    lock.lock().at(folder)?;
    ensure_free(folder)?;

    let draft = folder.join(DRAFT);
    let saved = write_draft(&draft, files, report).and_then(|()| publish(folder, &draft, files));
    let removed = fs::remove_dir_all(&draft).at(&draft);
    Ok(saved.and(removed)?)
}

fn write_draft(draft: &Path, files: &Files, report: &str) -> Result<(), FileError> {
    use std::os::unix::fs::PermissionsExt;
    for (name, contents) in files {
        write(&draft.join(name), contents)?;
    }
    // QEMU runs only files that are marked executable.
    for path in [PROGRAM, DEBUG].map(|name| draft.join(name)) {
        let mode = fs::metadata(&path).at(&path)?.permissions().mode();
        let executable = fs::Permissions::from_mode(mode | (mode & 0o444) >> 2);
        fs::set_permissions(&path, executable).at(&path)?;
    }
    write(&draft.join(REPORT), format!("{report}\n"))
}

fn publish(folder: &Path, draft: &Path, files: &Files) -> Result<(), FileError> {
    let mut old = list(folder)?;
    old.retain(|path| !path.starts_with(DRAFT));
    old.sort_by_key(|path| path == Path::new(REPORT));
    for path in old.iter().map(|path| folder.join(path)) {
        fs::remove_file(&path).at(&path)?;
    }
    for name in files.iter().map(|(name, _)| name.as_str()).chain([REPORT]) {
        let path = folder.join(name);
        let parent = path.parent().unwrap_or(folder);
        fs::create_dir_all(parent).at(parent)?;
        fs::rename(draft.join(name), &path).at(&path)?;
    }
    Ok(())
}
