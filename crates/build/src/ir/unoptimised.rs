//! Functions that stay as the source has them in an optimised program, so that hints can name
//! their variables and their loops.

use std::collections::HashSet;

use super::module::{Module, is_local, symbol, variable};
use super::syntax::{group, words};

/// The verifier does not take these beside `optnone`.
const EXCLUDED: [&str; 3] = ["alwaysinline", "optsize", "minsize"];

/// `names` are as in the source, without class or namespace.
pub fn keep(module: &mut Module, names: &[&str]) {
    if names.is_empty() {
        return;
    }
    let chosen: HashSet<String> = (module.metadata.iter())
        .filter(|line| subprogram(line).is_some_and(|name| names.contains(&name)))
        .filter_map(|line| Some(line.split_once(' ')?.0.to_owned()))
        .collect();
    // Hints may name a global too, which the optimiser would split or take for a constant.
    let is_variable = |line: &&String| variable(line).is_some_and(|it| !it.is_constant);
    let globals = module.globals.iter().filter(is_variable);
    let mut taken = Vec::from_iter(globals.filter(|it| is_local(it)).map(|it| reference(it)));
    for index in 0..module.functions.len() {
        let header = module.functions[index].header.clone();
        let info = words(&header).skip_while(|word| *word != "!dbg").nth(1);
        if let Some(old) = group(&header).filter(|_| info.is_some_and(|it| chosen.contains(it))) {
            let new = unoptimised_group(module, old);
            module.functions[index].header =
                header.replace(&format!(" {old} "), &format!(" {new} "));
            taken.push(reference(&header));
        }
    }
    // A function whose address is taken keeps its parameters and its result. The linker drops this table.
    let (count, list) = (taken.len(), taken.join(", "));
    module.globals.push(format!(
        "@__crashproof_hinted = weak constant [{count} x ptr] [{list}], no_sanitize_address"
    ));
}

fn reference(line: &str) -> String {
    format!("ptr @{}", symbol(line))
}

/// The name of the function that a line of metadata defines.
fn subprogram(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("= distinct !DISubprogram(name: \"")?;
    Some(rest.split_once('"')?.0)
}

/// Adds a group of attributes that is like `old` but forbids optimisation, and gives its name.
fn unoptimised_group(module: &mut Module, old: &str) -> String {
    let line = module.attributes.iter().find(|it| group(it) == Some(old));
    let (_, list) = line.and_then(|it| it.split_once('{')).unwrap_or(("", "}"));
    let kept = Vec::from_iter(list.split(' ').filter(|word| !EXCLUDED.contains(word)));
    let numbers = (module.attributes.iter()).filter_map(|it| group(it)?[1..].parse::<u32>().ok());
    let new = format!("#{}", numbers.max().unwrap_or(0) + 1);
    let line = format!("attributes {new} = {{ noinline optnone{}", kept.join(" "));
    module.attributes.push(line);
    new
}
