//! The targets that a script has left in `$OUT`, with the files beside them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use crashproof_binary::Architecture;
use crashproof_cache::At;

use super::FUZZER;
use crate::manifest::{Target, is_name};
use crate::tools::output;

pub fn targets(products: &Path, architecture: Architecture) -> Result<BTreeMap<String, Target>> {
    let mut all = BTreeMap::new();
    for entry in Vec::from_iter(fs::read_dir(products).at(products)?.flatten()) {
        let text = fs::read_to_string(entry.path()).unwrap_or_default();
        if let Some(sources) = text.strip_prefix(FUZZER) {
            let name = entry.file_name().to_string_lossy().into_owned();
            ensure!(is_name(&name), "{name:?} is no name for a target");
            let mut target = target(products, &name, sources)?;
            // The script's tests of the compiler, and the sources' headers, are this processor's.
            target.arch =
                (architecture != Architecture::default()).then(|| architecture.name().into());
            all.insert(name, target);
        }
    }
    Ok(all)
}

fn target(products: &Path, name: &str, sources: &str) -> Result<Target> {
    let found = |file: String| products.join(&file).exists().then(|| format!("out/{file}"));
    let seeds = format!("{name}_seed_corpus");
    let archive = products.join(format!("{seeds}.zip"));
    if archive.exists() {
        let mut unzip = Command::new("unzip");
        output(
            unzip
                .arg("-qo")
                .arg(archive)
                .arg("-d")
                .arg(products.join(&seeds)),
        )?;
    }
    let options = fs::read_to_string(products.join(format!("{name}.options")));
    let named = dictionary(&options.unwrap_or_default()).and_then(found);
    let mut target = Target::default();
    target.files = sources
        .lines()
        .map(|source| format!("notes/{source}"))
        .collect();
    target
        .dictionaries
        .extend(named.or(found(format!("{name}.dict"))));
    target.seeds.extend(found(seeds));
    // OSS-Fuzz runs every fuzzer so.
    target.allocator_may_return_null = Some(true);
    target.hints = found(format!("{name}.hints"));
    Ok(target)
}

/// The value of `dict` in a file of lines such as `dict = words.dict`.
fn dictionary(options: &str) -> Option<String> {
    let mut pairs = options.lines().filter_map(|line| line.split_once('='));
    let (_, value) = pairs.find(|(key, _)| key.trim() == "dict")?;
    Some(value.trim().to_owned())
}
