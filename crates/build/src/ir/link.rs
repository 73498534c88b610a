//! Joins modules into one, so that the optimiser sees the whole program.

use std::collections::{BTreeSet, HashSet};

use super::module::{Module, is_defined, is_local, linkage, symbol};
use super::syntax::{names, renamed, split, words};

/// The words that say who else may define or see a symbol.
const LINKAGES: &[&str] = &[
    "available_externally",
    "dso_local",
    "hidden",
    "linkonce",
    "linkonce_odr",
    "protected",
    "weak",
    "weak_odr",
];

/// Drops every definition but those reached, and all that only they needed.
pub fn prune(module: &mut Module, reached: &HashSet<&str>) {
    // Lists such as `llvm.used` cannot be joined, so `joined` makes that one anew.
    let stays = |line: &str| reached.contains(symbol(line)) && !symbol(line).starts_with("llvm.");
    module.globals.retain(|it| !is_defined(it) || stays(it));
    module.functions.retain(|it| stays(&it.header));
    let bodies = module.functions.iter().flat_map(|it| &it.body);
    let defined = module.globals.iter().filter(|it| is_defined(it));
    let used = bodies.chain(defined).flat_map(|line| names(line, b'@'));
    let used: HashSet<String> = used.map(String::from).collect();
    module.declarations.retain(|it| used.contains(symbol(it)));
    (module.globals).retain(|it| is_defined(it) || used.contains(symbol(it)));
    for line in &mut module.metadata {
        if let Some((start, fields)) = line.split_once("!DICompileUnit(") {
            let mut fields = split(fields, b',');
            fields.retain(|it| !it.starts_with("globals: ") && !it.starts_with("enums: "));
            *line = format!("{start}!DICompileUnit({})", fields.join(", "));
        }
    }
    module.drop_unused_metadata();
}

/// One more than the largest number after this sigil at the start of a definition.
fn count(lines: &[String], sigil: u8) -> u32 {
    let numbers = lines
        .iter()
        .filter_map(|it| names(it, sigil).next()?.parse::<u32>().ok());
    numbers.max().map_or(0, |last| last + 1)
}

/// Makes a module's own names and numbers differ from those of every other.
fn set_apart(module: &mut Module, index: usize, (metadata, groups): (u32, u32)) {
    let headers = module.functions.iter().map(|it| &it.header);
    let locals = headers.chain(&module.globals).filter(|it| is_local(it));
    let locals: HashSet<String> = locals.map(|it| symbol(it).to_owned()).collect();
    let types = module.head.iter().filter(|it| it.starts_with('%'));
    let types: HashSet<String> = types
        .flat_map(|it| names(it, b'%').next())
        .map(String::from)
        .collect();
    let own = |name: &str| format!("\"{}.{index}\"", name.trim_matches('"'));
    let shifted = |name: &str, by: u32| Some((name.parse::<u32>().ok()? + by).to_string());
    for line in module.lines_mut() {
        *line = renamed(line, |sigil, name| match sigil {
            b'@' => locals.contains(name).then(|| own(name)),
            b'%' => types.contains(name).then(|| own(name)),
            b'!' => shifted(name, metadata),
            _ => shifted(name, groups),
        });
    }
}

/// A definition that no other module sees, unless it is a root.
fn confined(line: &str, roots: &BTreeSet<String>) -> String {
    if is_local(line) || roots.contains(symbol(line)) {
        return line.to_owned();
    }
    let (start, rest) = match line.strip_prefix("define ") {
        Some(rest) => ("define ", rest),
        None => line.split_at(symbol(line).len() + "@ = ".len()),
    };
    let mut rest = rest;
    while let Some((_, more)) = rest.split_once(' ').filter(|it| LINKAGES.contains(&it.0)) {
        rest = more;
    }
    format!(
        "{start}internal {}",
        rest.replace(", comdat", "").replace(" comdat", "")
    )
}

/// Keeps the optimiser from dropping what is found through its section, such as a constructor.
fn used(globals: &[String]) -> Option<String> {
    let is_placed = |line: &&String| is_defined(line) && words(line).any(|word| word == "section");
    let placed = Vec::from_iter(
        globals
            .iter()
            .filter(is_placed)
            .map(|it| format!("ptr @{}", symbol(it))),
    );
    let (count, list) = (placed.len(), placed.join(", "));
    (count > 0).then(|| {
        format!("@llvm.used = appending global [{count} x ptr] [{list}], section \"llvm.metadata\"")
    })
}

/// Of two definitions with one name, the first is kept.
pub fn joined(modules: Vec<Module>, roots: &BTreeSet<String>) -> Module {
    let (mut all, mut units) = (Module::default(), Vec::new());
    let (mut defined, mut declared, mut numbers) = (HashSet::new(), Vec::new(), (0, 0));
    for (index, mut module) in modules.into_iter().enumerate() {
        if module.functions.is_empty() && !module.globals.iter().any(|it| is_defined(it)) {
            continue;
        }
        let counts = (
            count(&module.metadata, b'!'),
            count(&module.attributes, b'#'),
        );
        set_apart(&mut module, index, numbers);
        numbers = (numbers.0 + counts.0, numbers.1 + counts.1);
        let is_kept = |line: &String| line.starts_with('%') || line.starts_with("module asm");
        all.head.extend(module.head.into_iter().filter(is_kept));
        for global in module.globals {
            if !is_defined(&global) {
                declared.push(global);
            } else if defined.insert(symbol(&global).to_owned()) {
                all.globals.push(confined(&global, roots));
            }
        }
        for mut function in module.functions {
            let is_copy = linkage(&function.header) == "available_externally";
            if !is_copy && defined.insert(symbol(&function.header).to_owned()) {
                function.header = confined(&function.header, roots);
                all.functions.push(function);
            }
        }
        declared.extend(module.declarations);
        all.attributes.extend(module.attributes);
        for line in module.metadata {
            if let Some(list) = line.strip_prefix("!llvm.dbg.cu = !{") {
                units.push(list.trim_end_matches('}').to_owned());
            } else if !line.starts_with("!llvm.") {
                all.metadata.push(line);
            }
        }
    }
    declared.retain(|line| defined.insert(symbol(line).to_owned()));
    let (globals, functions): (Vec<_>, _) =
        declared.into_iter().partition(|it| it.starts_with('@'));
    all.globals.extend(globals);
    all.globals.extend(used(&all.globals));
    all.declarations = functions;
    let first = numbers.0;
    all.metadata.extend([
        format!("!llvm.dbg.cu = !{{{}}}", units.join(", ")),
        format!("!llvm.module.flags = !{{!{first}, !{}}}", first + 1),
        format!("!{first} = !{{i32 7, !\"Dwarf Version\", i32 4}}"),
        format!(
            "!{} = !{{i32 2, !\"Debug Info Version\", i32 3}}",
            first + 1
        ),
    ]);
    all.drop_unused_metadata();
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn namesakes_stay_apart_and_a_declaration_meets_its_definition() {
        let first = "@x = private constant i8 1\ndefine void @root() #0 {\ncall void @f(ptr @x), !a !0\n}\n\
            declare void @f(ptr)\nattributes #0 = { cold }\n!0 = !{!\"@x !0\"}";
        let second = "@x = private constant i8 2\ndefine hidden void @f(ptr %p) #0 {\nload i8, ptr @x, !a !0\n}\n\
            attributes #0 = { hot }\n!0 = !{}";
        let modules = [first, second].map(Module::parse).into();
        let text = joined(modules, &BTreeSet::from(["root".to_owned()])).to_string();
        for line in [
            "call void @f(ptr @\"x.0\"), !a !0",
            "define internal void @f(ptr %p) #1 {",
            "load i8, ptr @\"x.1\", !a !1",
            "attributes #1 = { hot }",
            "!0 = !{!\"@x !0\"}",
        ] {
            assert!(text.lines().any(|it| it == line), "no {line} in:\n{text}");
        }
        assert!(!text.contains("declare"), "{text}");
    }
}
