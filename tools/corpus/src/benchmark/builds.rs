//! The section on other builds than the default one.

use anyhow::Result;
use rayon::prelude::*;

use super::bench::Bench;
use super::table::table;
use crate::metadata::Group;
use crate::target::Target;

const BUILDS: [&str; 3] = ["-O0", "-Os", "--sanitize=address,undefined"];
const SHORT_SEARCH: &str = "--search-time=10";

pub fn section(bench: &Bench) -> Result<String> {
    let (mut lines, mut proved) = (Vec::new(), [0; BUILDS.len()]);
    for target in Target::of(&[Group::Linear])? {
        let request = target.request()?;
        let prove = |option: &&str| {
            let name = format!("{}{}", target.name, option.replace(['=', ','], "-"));
            bench.prove(
                &name,
                &request,
                &[*option, SHORT_SEARCH].map(String::from),
                bench.limit,
            )
        };
        let mut cells = vec![target.name.clone()];
        let runs: Vec<_> = BUILDS.par_iter().map(prove).collect::<Result<_>>()?;
        for (run, count) in runs.iter().zip(&mut proved) {
            cells.push(run.verdict());
            *count += usize::from(run.is_proved());
        }
        lines.push(cells);
    }
    let counts = proved.map(|count| format!("{count} of {}", lines.len()));
    lines.push([&["Proved".to_owned()], &counts[..]].concat());
    Ok(format!(
        "## Other builds of `linear`\n\n{}\n\n\
         These runs share the machine, one to a core, and have `{SHORT_SEARCH}`, so only their verdicts are given.\n\n{}",
        bench.origin("builds"),
        table(&format!("Target | `{}`", BUILDS.join("` | `")), lines)
    ))
}
