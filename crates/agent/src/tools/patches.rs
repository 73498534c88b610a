//! The tool by which a model mends a crash.

use std::fs;

use crashproof_bundle::names::CRASH;
use crashproof_cache::{At, replace};
use crashproof_driver::audit::Audits;
use schemars::JsonSchema;
use serde::Deserialize;

use super::step::{LARGEST_TEXT, Reply, Step, refused, said};
use crate::workspace::read_if_there;
use crate::{Error, Workspace};

const MOST_CHANGED_LINES: usize = 60;

/// Offers a small fix for the crash of `try_input`, or else for the one that the last run found. It is audited, and kept only if the
/// crash is gone, other inputs behave as before, and the harness and the checks are untouched.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposePatch {
    /// A unified diff against the sources as `read_source` gives them, of at most 60 changed lines.
    diff: String,
}

/// A patch could otherwise have the compiler quote any file of the user's.
fn reads_file(added: &str) -> bool {
    let squeezed = added.replace([' ', '\t'], "");
    let header = squeezed
        .strip_prefix("#include<")
        .and_then(|rest| rest.strip_suffix(".h>"));
    let is_standard = header.is_some_and(|name| name.chars().all(|c| c.is_ascii_lowercase()));
    let is_directive = ["#", "%:", "??="]
        .iter()
        .any(|mark| squeezed.contains(mark));
    is_directive
        && !is_standard
        && !["#define", "#if", "#else", "#endif"]
            .iter()
            .any(|own| squeezed.starts_with(own))
        || squeezed.contains("asm")
        || ["include", "embed", "import"]
            .iter()
            .any(|word| squeezed.starts_with(word))
}

impl Step for ProposePatch {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        let tried = workspace.tried_crash();
        let Some(crash) =
            read_if_there(&tried)?.or(read_if_there(&workspace.bundle().join(CRASH))?)
        else {
            return refused(
                "only a crash justifies a patch, and the last run found none; write hints, `search`, or `try_input`",
            );
        };
        let lines = self
            .diff
            .split(['\n', '\r'])
            .filter(|line| !line.starts_with("+++ ") && !line.starts_with("--- "));
        let changed = Vec::from_iter(lines.filter(|line| line.starts_with(['+', '-'])));
        if changed.len() > MOST_CHANGED_LINES || self.diff.len() > LARGEST_TEXT {
            return refused(format!(
                "a patch may change at most {MOST_CHANGED_LINES} lines; mend just the cause"
            ));
        }
        if changed
            .iter()
            .filter_map(|line| line.strip_prefix('+'))
            .any(reads_file)
        {
            return refused(
                "a patch may include only standard headers, and add no assembly and no directive but #define and #if",
            );
        }
        let [diff, input] = workspace.patch(workspace.patch_count() + 1);
        let proposed = diff.with_file_name("proposed.diff");
        replace(&input, &crash)?;
        replace(&proposed, self.diff.as_bytes())?;
        let mut arguments = workspace.building("audit", Some([proposed.clone(), input.clone()]));
        arguments.insert(1, "--json".into());
        let flags = workspace.run(arguments).and_then(|answer| {
            let audits = serde_json::from_str::<Audits>(&answer.text).ok();
            let last = audits.and_then(|mut audits| audits.patches.pop());
            let unread = || Error::Command("the audit has given no answer".into());
            last.map(|audit| audit.flags).ok_or_else(unread)
        });
        if flags.as_ref().is_ok_and(Vec::is_empty) {
            fs::rename(&proposed, &diff).at(&diff)?;
            fs::remove_file(tried).ok();
            return said(
                "the audit raises no flag, and the patch is kept; call `search` or `prove` next",
            );
        }
        [proposed, input]
            .iter()
            .try_for_each(|path| fs::remove_file(path).at(path))?;
        let messages = Vec::from_iter(flags?.into_iter().map(|flag| flag.message)).join("\n");
        refused(format!(
            "the patch is not kept. The audit says:\n{messages}"
        ))
    }
}
