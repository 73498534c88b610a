//! `check --rebuild`. The flags of a bundle are a stranger's, so only its choices among our own are read.

use std::path::Path;

use crashproof_build::{Checks, RECIPE, Request, Zig, is_source, rebuild_released};
use crashproof_bundle as bundle;
use crashproof_bundle::names::{FLAGS, REPORT};
use crashproof_bundle::report::Report;
use serde::Deserialize;

use crate::{Error, Events, Step, compile, stored_sources};

#[derive(Deserialize)]
struct Flags {
    flags: Vec<String>,
    /// Release 0.1.0 recorded none.
    recipe: Option<u32>,
}

fn request(report: &[u8], flags: &[u8]) -> Option<(Request, Option<u32>)> {
    let report: Report = serde_json::from_slice(report).ok()?;
    let Flags { flags, recipe } = serde_json::from_slice(flags).ok()?;
    let definitions = flags.iter().filter_map(|flag| flag.strip_prefix("-D"));
    let sanitizers = Some(report.checks.sanitize.join(",")).filter(|list| !list.is_empty());
    let request = Request {
        definitions: definitions
            .filter(|text| !text.is_empty())
            .map(String::from)
            .collect(),
        level: flags
            .iter()
            .rev()
            .find_map(|flag| flag.strip_prefix("-O"))?
            .parse()
            .ok()?,
        checks: Checks {
            sanitizers: sanitizers.as_deref().unwrap_or("none").parse().ok()?,
            malloc_may_fail: report.checks.malloc_may_fail,
            allow_exit: report.checks.allow_exit,
        },
        ..Request::default()
    };
    Some((request, recipe))
}

/// Why the sources of a bundle do not give `elf`, if they do not.
pub fn difference(folder: &Path, elf: &[u8], events: Events) -> Result<Option<String>, Error> {
    let [report, flags] = [REPORT, FLAGS].map(|name| bundle::read(folder, name));
    let Some((mut request, recipe)) =
        request(&report?.unwrap_or_default(), &flags?.unwrap_or_default())
    else {
        return Ok(Some(format!(
            "{REPORT} and {FLAGS} do not say how the binary was built"
        )));
    };
    let mut sources = stored_sources(folder)?;
    if sources.iter().any(|source| source.name.ends_with(".rs")) {
        let help = format!(
            "prove the target again, with the rustc in {FLAGS} and the bundle's Cargo.lock, and compare the hashes"
        );
        return Err(Error::new(
            "a bundle does not hold all the sources of a Rust target",
            help,
        ));
    }
    sources.retain(|source| is_source(Path::new(&source.name)));
    sources.sort_by_key(|source| {
        source
            .name
            .split(['/', '-'])
            .nth(1)
            .and_then(|index| index.parse::<u64>().ok())
    });
    request.files = sources
        .iter()
        .map(|source| source.name.clone().into())
        .collect();
    let zig = Zig::find()?;
    let rebuilt = match recipe {
        None => {
            let _step = events.start(Step::Rebuild);
            rebuild_released(&zig, &sources, &request)
        }
        Some(RECIPE) => {
            let toolchain = compile::toolchain(zig, &request, events)?;
            let _step = events.start(Step::Rebuild);
            toolchain.rebuild(sources, &request).map(|built| built.elf)
        }
        Some(other) => {
            return Ok(Some(format!(
                "it was built by recipe {other}, which this release does not have"
            )));
        }
    };
    Ok(match rebuilt {
        Ok(rebuilt) => {
            (rebuilt != elf).then(|| "the sources give another binary with this release".into())
        }
        Err(error @ crashproof_build::Error::File(_)) => return Err(error.into()),
        Err(_) => Some("the sources do not compile and link".into()),
    })
}
