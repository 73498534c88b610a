//! `crashproof audit`, and the patches of any other command.

use std::path::PathBuf;

use crashproof_build::{Request, Toolchain, Zig};
use crashproof_bundle::report::Audit;
use crashproof_bundle::{Files, VERSION};
use crashproof_patch::audit::{Auditor, Patch};
use serde::{Deserialize, Serialize};

use crate::{Auditing, Error, Events, Step, Target, compile, inputs};

/// What `audit --json` prints.
#[derive(Serialize, Deserialize)]
pub struct Audits {
    version: u32,
    pub verdict: Verdict,
    pub patches: Vec<Audit>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Clean,
    Flagged,
}

pub(crate) fn read_patches(paths: &[PathBuf]) -> Result<Vec<Patch>, Error> {
    let read = |path: &PathBuf| {
        Ok(Patch {
            text: inputs::read_text(path)?,
            path: path.clone(),
        })
    };
    paths.iter().map(read).collect()
}

/// Puts the patches into the request. Gives their audits, and what a bundle keeps of them.
pub(crate) fn apply(
    patches: &[Patch],
    request: &mut Request,
    (toolchain, search): (&Toolchain, &crashproof_search::Options),
    auditing: &Auditing,
    events: Events,
) -> Result<(Vec<Audit>, Files), Error> {
    if !patches.is_empty() {
        let help = "edit the crate, or name a mended copy of it under `[patch]` in Cargo.toml";
        compile::refuse_rust(request, "`--patch`", help)?;
    }
    let crashes = auditing.crashes.iter().map(|path| inputs::read(path));
    let mut auditor = Auditor {
        toolchain,
        search,
        crashes: crashes.collect::<Result<_, _>>()?,
        time: auditing.time,
        files: Files::new(),
    };
    let audits = auditor.apply_all(patches, request, || events.start(Step::Audit))?;
    Ok((audits, auditor.files))
}

pub fn run(target: &Target, auditing: &Auditing, events: Events) -> Result<Audits, Error> {
    let mut request = target.request.clone();
    compile::validate(&request)?;
    let patches = read_patches(&target.patches)?;
    let search = inputs::search_options(&target.seeds)?;
    let toolchain = compile::toolchain(Zig::find()?, &request, events)?;
    let (patches, _) = apply(
        &patches,
        &mut request,
        (&toolchain, &search),
        auditing,
        events,
    )?;
    let verdict = match patches.iter().all(|audit| audit.flags.is_empty()) {
        true => Verdict::Clean,
        false => Verdict::Flagged,
    };
    Ok(Audits {
        version: VERSION,
        verdict,
        patches,
    })
}
