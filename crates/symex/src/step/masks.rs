//! Watches the masks that are applied to loaded words, to learn where their bit fields lie.

use std::rc::Rc;

use crashproof_binary::{Expr, Micro, Operator, Register};
use crashproof_logic::{Int, Term};

use crate::state::{Cell, Path, anchor};

fn unwrapped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Wrap(_, inner) => unwrapped(inner),
        _ => expr,
    }
}

/// Looks at the next instruction. Gives the cell that it loads, if that has a fixed place.
pub fn before(path: &Path, micro: &Micro) -> Option<Cell> {
    match micro {
        Micro::Load { address, size, .. } => return cell_at(path, address, *size),
        Micro::Store { address, size, .. } => {
            let cell = cell_at(path, address, *size)?;
            path.packing.borrow_mut().note_store(cell);
        }
        Micro::Assign { value, .. } => note_mask(path, value),
        _ => {}
    }
    None
}

fn cell_at(path: &Path, address: &Expr, size: u8) -> Option<Cell> {
    let (slot, offset) = anchor(&path.state.memory, &path.state.simple_value(address)?)?;
    (offset.as_constant().is_some()).then_some(Cell { slot, offset, size })
}

/// Notes from which cell, if any, a register has just got its value.
pub fn after(path: &mut Path, micro: &Micro, cell: Option<Cell>) {
    let (Micro::Load { register, .. } | Micro::Assign { register, .. }) = micro else {
        return;
    };
    let source = cell.zip(path.register(*register).cloned());
    if source.is_some() || path.bits.loaded.contains_key(register) {
        let loaded = Rc::make_mut(&mut path.bits.loaded);
        loaded.remove(register);
        loaded.extend(source.map(|source| (*register, source)));
    }
}

fn note_mask(path: &Path, value: &Expr) {
    let Expr::Modular(op @ (Operator::And | Operator::Or), a, b) = unwrapped(value) else {
        return;
    };
    for (word, mask) in [(a, b), (b, a)] {
        let mask = path.state.simple_value(unwrapped(mask));
        if let Expr::Reg(register) = unwrapped(word)
            && let Some(cell) = source(path, *register)
            && let Some(mask) = mask.as_ref().and_then(Term::as_constant)
        {
            learn(path, cell, *op, mask);
        }
    }
}

/// A call or a label may have given the register another value since.
fn source<'p>(path: &'p Path, register: Register) -> Option<&'p Cell> {
    let (cell, value) = path.bits.loaded.get(&register)?;
    (path.register(register) == Some(value)).then_some(cell)
}

fn learn(path: &Path, cell: &Cell, op: Operator, mask: &Int) {
    let Some(bits) = mask.mod_floor(&Int::pow2(cell.bits())).to_u64() else {
        return;
    };
    let (all, mut packing) = (u64::MAX >> (64 - cell.bits()), path.packing.borrow_mut());
    let keeps_ends = bits & 1 != 0 && bits > all / 2 && bits != all;
    match op {
        Operator::And if keeps_ends => packing.note_mask(cell, all & !bits, true),
        Operator::And => packing.note_mask(cell, bits, false),
        _ if bits.is_power_of_two() => packing.note_mask(cell, bits, true),
        _ => {}
    }
}
