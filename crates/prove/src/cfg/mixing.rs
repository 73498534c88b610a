//! The instructions with which a hash or a cipher mixes its words.
//!
//! Linear facts say nothing of such a word, and thousands of them would slow every later query. So
//! the word is forgotten, and what it was made of need not be computed. A part that is cut out of
//! it, such as the index of a table, is bounded by its mask or its shift alone.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crashproof_binary::{Expr, Micro, Operator, Register, RegisterSet};

use super::code::{Code, InOrder, Transfer};

/// A function mixes if it has so many exclusive ors or products of two words.
const LEAST_MIXING: usize = 12;
/// A number below this is no word, and its bound may matter.
const NARROW: i128 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
struct Kinds {
    /// On some path.
    mixed: RegisterSet,
    /// On all paths.
    narrow: RegisterSet,
    /// Whether a product of two words mixes them.
    products: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Narrow,
    Plain,
    /// Whether this very operation has mixed it.
    Mixed {
        here: bool,
    },
}

fn kind(expr: &Expr, known: Kinds) -> Kind {
    use Kind::{Mixed, Narrow, Plain};
    let of = |expr| match kind(expr, known) {
        Mixed { .. } => Mixed { here: false },
        other => other,
    };
    let (operator, a, b) = match expr {
        Expr::Const(value) if (0..NARROW).contains(value) => return Narrow,
        Expr::Reg(register) if known.mixed.contains(*register) => return Mixed { here: false },
        Expr::Reg(register) if known.narrow.contains(*register) => return Narrow,
        Expr::Const(_) | Expr::Reg(_) => return Plain,
        Expr::Wrap(_, a) => return kind(a, known),
        // A constant of more than 12 bits may take two instructions.
        Expr::Add(a, b)
            if of(a) == Narrow && matches!(**b, Expr::Const(it) if it.abs() < NARROW) =>
        {
            return Narrow;
        }
        Expr::Scale(_, a) => (None, a, a),
        Expr::Add(a, b) => (None, a, b),
        Expr::Modular(operator, a, b) | Expr::Exact(operator, _, a, _, b) => {
            (Some(*operator), a, b)
        }
    };
    let is_of_two = RegisterSet::read_by(expr).iter().count() == 2;
    match (operator, of(a), of(b)) {
        (Some(Operator::And), Narrow, _) | (Some(Operator::And), _, Narrow) => Narrow,
        (Some(Operator::Xor | Operator::Or), Narrow, Narrow) => Narrow,
        (Some(Operator::Xor), ..) if is_of_two => Mixed { here: true },
        (Some(Operator::Mul), x, y)
            if known.products && is_of_two && x != Narrow && y != Narrow =>
        {
            Mixed { here: true }
        }
        (Some(Operator::And), x @ Mixed { .. }, Mixed { .. }) => x,
        (None | Some(Operator::Or | Operator::Xor | Operator::Mul | Operator::ShiftLeft), x, y) => {
            [x, y]
                .into_iter()
                .find(|it| matches!(it, Mixed { .. }))
                .unwrap_or(Plain)
        }
        _ => Plain,
    }
}

impl Kinds {
    fn with(self, register: Register, kind: Kind) -> Kinds {
        let own = RegisterSet::one(register);
        let set = |all: RegisterSet, is_in: bool| if is_in { all | own } else { all - own };
        Kinds {
            mixed: set(self.mixed, matches!(kind, Kind::Mixed { .. })),
            narrow: set(self.narrow, kind == Kind::Narrow),
            ..self
        }
    }
}

/// A test for equality is an exclusive or, whose result a comparison replaces at once.
fn is_compared(code: &Code, transfer: &Transfer, result: Register) -> bool {
    let Transfer::Onward(next) = transfer else {
        return false;
    };
    matches!(&code[next].0, Some(Micro::Assign { register, value: value @ Expr::Exact(Operator::Less, ..), .. })
        if *register == result && RegisterSet::read_by(value) == RegisterSet::one(result))
}

/// The assignments whose results are mixed, if this is a function that mixes.
pub fn mixing(entry: u64, code: &Code, saved: RegisterSet) -> HashSet<u64> {
    // A product that leads to an address is a row of an image.
    let (mut results, reaches_address) = kinds_of_results(entry, code, saved, true);
    if reaches_address {
        (results, _) = kinds_of_results(entry, code, saved, false);
    }
    let count = results
        .values()
        .filter(|it| **it == Kind::Mixed { here: true })
        .count();
    results.retain(|_, kind| count >= LEAST_MIXING && matches!(kind, Kind::Mixed { .. }));
    results.into_keys().collect()
}

/// The kind of each assignment's result, and whether the address of some access is mixed.
fn kinds_of_results(
    entry: u64,
    code: &Code,
    saved: RegisterSet,
    products: bool,
) -> (BTreeMap<u64, Kind>, bool) {
    let (mixed, narrow) = (RegisterSet::NONE, RegisterSet::NONE);
    let mut before = BTreeMap::from([(
        entry,
        Kinds {
            mixed,
            narrow,
            products,
        },
    )]);
    let (mut pending, mut results) = (BTreeSet::from([InOrder::new(entry)]), BTreeMap::new());
    while let Some(pc) = pending.pop_first().map(InOrder::pc) {
        let ((micro, transfer), known) = (&code[&pc], before[&pc]);
        let after = match (micro, transfer) {
            (
                Some(Micro::Assign {
                    register, value, ..
                }),
                _,
            ) => {
                let kind = match kind(value, known) {
                    Kind::Mixed { here: true } if is_compared(code, transfer, *register) => {
                        Kind::Plain
                    }
                    kind => kind,
                };
                results.insert(pc, kind);
                known.with(*register, kind)
            }
            (Some(Micro::Load { register, size, .. }), _) => known.with(
                *register,
                if *size <= 2 {
                    Kind::Narrow
                } else {
                    Kind::Plain
                },
            ),
            (_, Transfer::Call { .. }) => Kinds {
                mixed: known.mixed & saved,
                narrow: known.narrow & saved,
                products,
            },
            _ => known,
        };
        for next in transfer.successors() {
            let met = before.get(&next).map_or(after, |old| Kinds {
                mixed: old.mixed | after.mixed,
                narrow: old.narrow & after.narrow,
                products,
            });
            if before.insert(next, met) != Some(met) {
                pending.insert(InOrder::new(next));
            }
        }
    }
    let has_mixed_address = |(pc, known): (&u64, &Kinds)| match &code[pc].0 {
        Some(Micro::Load { address, .. } | Micro::Store { address, .. }) => {
            matches!(kind(address, *known), Kind::Mixed { .. })
        }
        _ => false,
    };
    (results, before.iter().any(has_mixed_address))
}
