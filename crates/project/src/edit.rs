//! Changes a manifest, and leaves its comments and all else that its author has written.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use crashproof_cache::{At, replace};
use toml_edit::{Array, DocumentMut, Item, TableLike, value};

use crate::manifest::{self, Manifest, Target, spelled};

fn read(path: &Path) -> Result<DocumentMut> {
    Manifest::read(path)?;
    let text = String::from_utf8_lossy(&fs::read(path).at(path)?).into_owned();
    Ok(text.trim_start_matches('\u{feff}').parse()?)
}

fn write(path: &Path, document: &DocumentMut) -> Result<()> {
    let text = document.to_string();
    Manifest::parse(text.as_bytes())?;
    Ok(replace(path, text.as_bytes())?)
}

/// Adds those that the list under `key` lacks.
fn extend<'w>(table: &mut dyn TableLike, key: &str, words: impl IntoIterator<Item = &'w str>) {
    for word in words {
        let list = table.entry(key).or_insert(value(Array::new()));
        if let Some(list) = list
            .as_array_mut()
            .filter(|it| !it.iter().any(|it| it.as_str() == Some(word)))
        {
            list.push(word);
        }
    }
}

/// What a target is to be proved with, besides what its manifest says.
#[derive(Default)]
pub struct Additions {
    pub hints: Option<PathBuf>,
    pub patches: Vec<PathBuf>,
    pub crashes: Vec<PathBuf>,
}

impl Additions {
    pub fn is_empty(&self) -> bool {
        self.hints.is_none() && self.patches.is_empty() && self.crashes.is_empty()
    }

    /// Each file as a manifest in `folder` names it.
    fn spelled_from(&self, folder: &Path) -> Result<[Vec<String>; 3]> {
        let folder = folder.join(".").canonicalize().at(folder)?;
        let spell = |path: &PathBuf| {
            let whole = path.canonicalize().at(path)?;
            let shared = whole
                .iter()
                .zip(&folder)
                .take_while(|(a, b)| a == b)
                .count();
            let up = folder.iter().skip(shared).map(|_| "..".as_ref());
            Ok(spelled(
                &up.chain(whole.iter().skip(shared)).collect::<PathBuf>(),
            ))
        };
        let list = |paths: &[PathBuf]| paths.iter().map(spell).collect::<Result<Vec<_>>>();
        Ok([
            list(self.hints.as_slice())?,
            list(&self.patches)?,
            list(&self.crashes)?,
        ])
    }

    /// For one run. `folder` is that of the target's manifest.
    pub fn add_to(&self, target: &mut Target, folder: &Path) -> Result<()> {
        let [mut hints, patches, crashes] = self.spelled_from(folder)?;
        target.hints = hints.pop().or(target.hints.take());
        for (list, more) in [
            (&mut target.patches, patches),
            (&mut target.crashes, crashes),
        ] {
            list.extend(Vec::from_iter(
                more.into_iter().filter(|it| !list.contains(it)),
            ));
        }
        Ok(())
    }

    /// For good.
    pub fn save(&self, manifest: &Path, name: &str) -> Result<()> {
        let [hints, patches, crashes] = self.spelled_from(&manifest.with_file_name(""))?;
        let mut document = read(manifest)?;
        let target = document["target"][name].as_table_like_mut();
        let target = target.with_context(|| format!("there is no target `{name}`"))?;
        for file in hints {
            target.insert("hints", value(file));
        }
        extend(target, "patches", patches.iter().map(String::as_str));
        extend(target, "crashes", crashes.iter().map(String::as_str));
        write(manifest, &document)
    }
}

/// Writes the targets that a script has built. Where there is a manifest already, each target's
/// files and processor are replaced, and its other keys stay. A target that is not built any more becomes a comment.
pub(crate) fn update(path: &Path, comment: &str, targets: &BTreeMap<String, Target>) -> Result<()> {
    let new: DocumentMut = manifest::text(comment, targets)?.parse()?;
    if !path.exists() {
        return write(path, &new);
    }
    let mut document = read(path)?;
    let all = document.entry("target").or_insert_with(toml_edit::table);
    let all = all.as_table_like_mut().context("`target` is no table")?;
    let is_built = |item: &Item| {
        item.get("files")
            .and_then(|it| it.get(0)?.as_str())
            .is_some_and(|it| it.starts_with("notes/"))
    };
    let gone = all
        .iter()
        .filter(|(name, item)| !targets.contains_key(*name) && is_built(item));
    let mut trailing = String::new();
    for name in Vec::from_iter(gone.map(|(name, _)| name.to_owned())) {
        let mut old = all.remove(&name).unwrap_or_default();
        old.as_table_like_mut().map(|table| table.remove("files"));
        trailing += &format!("\n# The script no longer builds `{name}`, which had:\n");
        trailing.extend(old.to_string().lines().map(|line| format!("# {line}\n")));
    }
    for (name, built) in new["target"].as_table().into_iter().flatten() {
        let mut fresh = toml_edit::Table::new();
        fresh.decor_mut().set_prefix("\n");
        let own = all
            .entry(name)
            .or_insert(Item::Table(fresh))
            .as_table_like_mut();
        let own = own.context("a target is no table")?;
        own.remove("arch");
        for (key, item) in built.as_table().into_iter().flatten() {
            match item.as_array() {
                _ if key == "files" => drop(own.insert(key, item.clone())),
                Some(list) => extend(own, key, list.iter().filter_map(|it| it.as_str())),
                None => drop(own.entry(key).or_insert(item.clone())),
            }
        }
    }
    let trailing = document.trailing().as_str().unwrap_or_default().to_owned() + &trailing;
    document.set_trailing(trailing);
    write(path, &document)
}
