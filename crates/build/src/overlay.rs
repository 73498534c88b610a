//! Has clang see a request's replacements in place of the files on disk.

use std::ffi::OsString;
use std::path::Path;

use crashproof_cache::{At, write};
use serde_json::json;

use crate::{Error, Request, splice};

/// Saves the replacements in `folder`, and gives the options that make clang read them.
pub fn options(request: &Request, folder: &Path) -> Result<Vec<OsString>, Error> {
    let mut roots = Vec::new();
    let spliced = splice::into_expanded(request)?;
    for (index, (name, contents)) in request.replacements.iter().chain(&spliced).enumerate() {
        let copy = folder.join(format!("replacement-{index}"));
        write(&copy, contents)?;
        let (name, copy) = (std::path::absolute(name).at(name)?, copy.to_string_lossy());
        roots.push(
            json!({ "type": "file", "name": name.to_string_lossy(), "external-contents": copy }),
        );
    }
    if roots.is_empty() {
        return Ok(Vec::new());
    }
    let file = folder.join("overlay.json");
    write(
        &file,
        json!({ "version": 0, "use-external-names": false, "roots": roots }).to_string(),
    )?;
    Ok(vec!["-ivfsoverlay".into(), file.into()])
}
