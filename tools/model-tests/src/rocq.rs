//! Runs Rocq on a text, with the compiled theories at hand.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use crashproof_check::{Library, Rocq};

/// Compiles `text` after `Report.v`, and gives what it printed.
pub fn compile(text: &str) -> Result<String> {
    let modules = ["Spec.Bytes", "Spec.Output", "Witness.RunProof"];
    let library = Library::prepare(&Rocq::find()?, &modules, &|_, _| ())?;
    let folder = crashproof_cache::scratch()?;
    let text = [include_str!("../fixtures/Report.v"), text].concat();
    Ok(library
        .run(folder.path(), "Test", &text, None)?
        .expect_accepted("Test")?)
}

/// A term of type `list Z`, written as a bundle's files are.
pub fn bytes(bytes: &[u8]) -> String {
    format!("(unpack {})", crashproof_check::packed(bytes))
}

/// The values of `terms`, each a `list Z` of numbers below 2^64, after `definitions`.
pub fn evaluate(definitions: &str, terms: &[String]) -> Result<Vec<Vec<u64>>> {
    let mut text = format!("{definitions}\nLocal Open Scope uint63_scope.\n");
    for term in terms {
        writeln!(text, "Eval vm_compute in report ({term})%Z.")?;
    }
    let printed = compile(&text)?;
    let lists = printed
        .lines()
        .filter_map(|line| line.trim().strip_prefix("= ["));
    let values = lists.map(numbers).collect::<Result<Vec<_>>>()?;
    ensure!(
        values.len() == terms.len(),
        "expected {} lists from Rocq:\n{printed}",
        terms.len()
    );
    Ok(values)
}

fn numbers(list: &str) -> Result<Vec<u64>> {
    let halves = list.split([';', ' ', ']']).filter(|word| !word.is_empty());
    let halves = halves.map(|word| {
        word.parse()
            .with_context(|| format!("Rocq printed `{word}`"))
    });
    let halves: Vec<u64> = halves.collect::<Result<_>>()?;
    Ok(halves
        .chunks(2)
        .map(|pair| pair[0] | pair[1] << 32)
        .collect())
}
