//! Keeps paths apart by what their function reports, since its caller is about to test that.

use std::collections::BTreeMap;

use crashproof_logic::{Note, Term};
use crashproof_symex::state::{Cell, Heuristic, Path, STACK};

use crate::cfg::Block;
use crate::domain::{cell_size, find_cell};
use crate::engine::Leaf;

/// So many flags may come with one status.
const MOST_FLAGS: usize = 2;

fn sign(number: &Term) -> Option<i32> {
    number
        .as_constant()
        .map(|it| (it.low_u64() as i32).signum())
}

/// The small variables on the stack whose addresses are taken, as that of an out-parameter is.
fn out_parameters<'p>(path: &'p Path) -> impl Iterator<Item = Cell> + 'p {
    let stack = path.object(STACK);
    let variables = stack.notes.iter().filter(|it| it.is_addressable());
    variables.filter_map(|variable| {
        let is_whole = |it: &&Note| (&it.from, &it.until) == (&variable.from, &variable.until);
        let size = stack.notes.iter().filter(is_whole).find_map(cell_size)?;
        (size <= 4).then(|| Cell {
            slot: STACK,
            offset: &variable.from - &stack.start,
            size,
        })
    })
}

/// The paths by the out-parameters that are constants on all of them, and not all of one sign.
fn by_flags(leaves: Vec<Leaf>) -> Vec<Vec<Leaf>> {
    let signs = |cell: Cell| {
        let own = |it: &Leaf| sign(&find_cell(&it.path, &cell)?.number);
        let signs: Vec<i32> = leaves.iter().map(own).collect::<Option<_>>()?;
        signs.iter().any(|it| *it != signs[0]).then_some(signs)
    };
    let flags = out_parameters(&leaves[0].path).filter_map(signs);
    let flags = Vec::from_iter(flags.take(MOST_FLAGS));
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, leaf) in leaves.into_iter().enumerate() {
        let key = Vec::from_iter(flags.iter().map(|it| it[index]));
        groups.entry(key).or_default().push(leaf);
    }
    groups.into_values().collect()
}

/// The paths by the sign of the constant that they return, and by the flags that come with it.
pub fn by_result<'a>(block: &Block, leaves: Vec<Leaf<'a>>) -> Vec<Vec<Leaf<'a>>> {
    let result = block.result.filter(|it| block.relevant.contains(*it));
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for leaf in leaves {
        let result = result.filter(|_| leaf.path.uses(Heuristic::StatusCodes));
        let status = result.and_then(|it| sign(leaf.path.register(it)?));
        groups.entry(status).or_default().push(leaf);
    }
    let finer = |(status, group): (Option<i32>, Vec<Leaf<'a>>)| match status {
        Some(_) if group.len() > 1 => by_flags(group),
        _ => vec![group],
    };
    groups.into_iter().flat_map(finer).collect()
}
