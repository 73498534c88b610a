//! The five rules.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use crate::names::resolve;
use crate::read::{Module, Modules};

/// All of our crates that each of these may depend on.
const KERNEL: (&str, &[&str]) = ("check", &["process", "cache"]);
const PROVER: [(&str, &[&str]); 7] = [
    (
        "prove",
        &["symex", "hints", "spec", "arith", "logic", "binary"],
    ),
    ("symex", &["spec", "arith", "logic", "binary"]),
    ("hints", &["spec", "logic", "binary"]),
    ("spec", &["logic", "binary"]),
    ("arith", &["logic", "binary"]),
    ("logic", &["binary"]),
    ("binary", &[]),
];
const OUTSIDE_WORLD: [&str; 3] = ["fs", "process", "net"];
const INSTRUCTION_SETS: [&str; 9] = [
    "riscv", "risc-v", "risc_v", "rv64", "rv32", "x86", "amd64", "aarch64", "arm64",
];
const MOST_FILES_OF_A_TYPE: usize = 3;
/// This released function is the whole of `main` where a build script runs us as its compiler.
const OTHER_MAIN: (&str, &str) = ("project", "stand_in");

pub struct Crate {
    /// Without `crashproof-`.
    pub name: String,
    /// It is for development, and is not published.
    pub is_tool: bool,
    pub dependencies: Vec<String>,
    pub modules: Modules,
}

pub fn named_crates() -> impl Iterator<Item = &'static str> {
    PROVER.into_iter().chain([KERNEL]).map(|(name, _)| name)
}

pub fn breaches(it: &Crate) -> Vec<String> {
    let rules = [
        (1, dependencies(it, &[KERNEL])),
        (2, dependencies(it, &PROVER)),
        (2, input_and_output(it)),
        (3, instruction_sets(it)),
        (4, cycles(&it.modules)),
        (4, scattered_types(&it.modules)),
        (5, printing(it)),
    ];
    let numbered = |(rule, found): (u8, Vec<String>)| {
        found
            .into_iter()
            .map(move |what| format!("rule {rule}: {}: {what}", it.name))
    };
    rules.into_iter().flat_map(numbered).collect()
}

fn dependencies(it: &Crate, table: &[(&str, &[&str])]) -> Vec<String> {
    let Some((_, allowed)) = table.iter().find(|(name, _)| *name == it.name) else {
        return Vec::new();
    };
    let others = it
        .dependencies
        .iter()
        .filter(|name| !allowed.contains(&name.as_str()));
    others.map(|name| format!("it depends on {name}")).collect()
}

/// The first finding in each module, with its file.
fn in_files<'m>(
    modules: impl Iterator<Item = &'m Module>,
    find: impl Fn(&Module) -> Option<String>,
) -> Vec<String> {
    let placed = |module: &Module| Some(format!("{} {}", module.file.display(), find(module)?));
    modules.filter_map(placed).collect()
}

fn input_and_output(it: &Crate) -> Vec<String> {
    let is_pure = PROVER.iter().any(|(name, _)| *name == it.name);
    in_files(it.modules.values().filter(|_| is_pure), |module| {
        let path = module.paths.iter().find(|path| {
            matches!(&path[..], [first, second, ..] if first == "std" && OUTSIDE_WORLD.contains(&second.as_str()))
        })?;
        Some(format!("uses {}", path.join("::")))
    })
}

fn instruction_sets(it: &Crate) -> Vec<String> {
    let may_name = |module: &[String]| match it.name.as_str() {
        "emulator" | "tracer" | "build" => true,
        "binary" => module.first().is_some_and(|name| name == "isa"),
        _ => it.is_tool,
    };
    let modules = it.modules.iter().filter(|(name, _)| !may_name(name));
    in_files(modules.map(|(_, module)| module), |module| {
        let is_named = |set: &&str| {
            module
                .words
                .iter()
                .any(|word| word.to_lowercase().contains(set))
        };
        Some(format!(
            "names {}",
            INSTRUCTION_SETS.into_iter().find(is_named)?
        ))
    })
}

/// What a module below `a` uses from below its sibling `b` counts as a use of `b` by `a`.
fn cycles(modules: &Modules) -> Vec<String> {
    let mut graph = DiGraphMap::<&[String], String>::new();
    for (user, module) in modules {
        for path in &module.paths {
            let Some((used, item)) = resolve(modules, user, path) else {
                continue;
            };
            let (used, _) = modules.get_key_value(&used).unwrap();
            // A lone name may be a variable that is named like a module.
            let is_variable = path.len() == 1 && item.is_none();
            let fork = user.iter().zip(used).position(|(a, b)| a != b);
            if let Some(fork) = fork.filter(|_| !is_variable) {
                let evidence = format!("{} uses {}", user.join("::"), path.join("::"));
                graph.add_edge(&user[..=fork], &used[..=fork], evidence);
            }
        }
    }
    let described = |cycle: Vec<&[String]>| {
        let edges = graph
            .all_edges()
            .filter(|(a, b, _)| cycle.contains(a) && cycle.contains(b));
        let evidence = Vec::from_iter(edges.map(|(.., evidence)| evidence.as_str()));
        format!("modules lie on a cycle:\n    {}", evidence.join("\n    "))
    };
    let groups = tarjan_scc(&graph).into_iter();
    groups
        .filter(|group| group.len() > 1)
        .map(described)
        .collect()
}

fn scattered_types(modules: &Modules) -> Vec<String> {
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, module) in modules {
        for path in &module.implemented {
            let (home, item) =
                resolve(modules, name, path).unwrap_or((Vec::new(), path.last().cloned()));
            let whole = Vec::from_iter(home.into_iter().chain(item)).join("::");
            files.entry(whole).or_default().insert(&module.file);
        }
    }
    files.retain(|_, files| files.len() > MOST_FILES_OF_A_TYPE);
    let described = |(name, files): (_, BTreeSet<_>)| {
        format!("{name} has inherent impls in {} files", files.len())
    };
    files.into_iter().map(described).collect()
}

fn printing(it: &Crate) -> Vec<String> {
    let may_print = it.is_tool || it.name == "crashproof";
    in_files(it.modules.values().filter(|_| !may_print), |module| {
        let mut all = module.printing.iter();
        let (how, function) =
            all.find(|(_, function)| (it.name.as_str(), function.as_str()) != OTHER_MAIN)?;
        Some(format!("prints by {how} in {function}"))
    })
}
