//! Writes a bundle, whole or not at all.
//!
//! Only files that an earlier report lists are ever replaced. New files are written to a draft
//! inside the folder, and moved into place when all are whole, the report last.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crashproof_cache::{At, FileError, write};
use rustix::fs::Access;

use crate::folder::{list, read, visit};
use crate::names::{DEBUG, PROGRAM, REPORT};
use crate::report::{Header, Report};
use crate::{Error, to_json};

const DRAFT: &str = ".crashproof-draft";

/// The files of a bundle, by their paths inside it.
pub type Files = Vec<(String, Vec<u8>)>;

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
    if !nearest.is_dir() {
        return Err(Error::NoFolder(nearest.to_owned()));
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
        Err(Error::Occupied {
            folder: folder.to_owned(),
            file: path.to_owned(),
        })
    })
}

/// Makes `folder` a bundle of `files` and `report`.
pub fn save(folder: &Path, files: &Files, report: &Report) -> Result<(), Error> {
    fs::create_dir_all(folder).at(folder)?;
    let lock = File::open(folder).at(folder)?;
    lock.lock().at(folder)?;
    ensure_free(folder)?;

    let draft = folder.join(DRAFT);
    let saved = write_draft(&draft, files, report).and_then(|()| publish(folder, &draft, files));
    let removed = fs::remove_dir_all(&draft).at(&draft);
    Ok(saved.and(removed)?)
}

fn write_draft(draft: &Path, files: &Files, report: &Report) -> Result<(), FileError> {
    use std::os::unix::fs::PermissionsExt;
    for (name, contents) in files {
        write(&draft.join(name), contents)?;
    }
    // Linux and QEMU run only files that are marked executable.
    for path in [PROGRAM, DEBUG].map(|name| draft.join(name)) {
        let mode = fs::metadata(&path).at(&path)?.permissions().mode();
        let executable = fs::Permissions::from_mode(mode | (mode & 0o444) >> 2);
        fs::set_permissions(&path, executable).at(&path)?;
    }
    write(&draft.join(REPORT), to_json(report) + "\n")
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
