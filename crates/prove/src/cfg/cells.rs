//! The memory that a function uses as it uses registers: spill slots, the locals of unoptimised
//! code, and scalar globals. The slice follows values through them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crashproof_binary::{Abi, Expr, Micro, Register};
use crashproof_spec::{Observation, Probe};

use super::analysis::Cfgs;
use super::code::{Code, InOrder, Transfer};
use super::frame;
use super::runtime::is_in_setjmp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Known {
    Absolute(i128),
    /// A distance from the stack pointer at the function's entry.
    InFrame(i128),
}

type Constants = BTreeMap<Register, Known>;

#[derive(Clone, Copy)]
pub enum Storage {
    /// An index into [`Cells::slots`].
    Slot(usize),
    Global(u64),
}

#[derive(Default)]
pub struct Cells {
    /// The cell of each load and store that has one.
    pub accessed: HashMap<u64, Storage>,
    /// The slots that hints read before an instruction.
    pub observed: HashMap<u64, Vec<usize>>,
    /// Where in the frame the slots lie that only this function's own loads read.
    pub slots: Vec<i128>,
    /// Where in the frame the stack pointer is before each instruction, if that is fixed.
    pub stack: HashMap<u64, i128>,
}

fn evaluate(values: &Constants, expr: &Expr) -> Option<Known> {
    use Known::{Absolute, InFrame};
    match expr {
        Expr::Const(value) => Some(Absolute(*value)),
        Expr::Reg(register) => values.get(register).copied(),
        Expr::Add(a, b) => match (evaluate(values, a)?, evaluate(values, b)?) {
            (Absolute(a), Absolute(b)) => a.checked_add(b).map(Absolute),
            (InFrame(a), Absolute(b)) | (Absolute(a), InFrame(b)) => a.checked_add(b).map(InFrame),
            (InFrame(_), InFrame(_)) => None,
        },
        Expr::Scale(factor, a) => match evaluate(values, a)? {
            Absolute(a) => a.checked_mul(*factor).map(Absolute),
            InFrame(_) => None,
        },
        Expr::Wrap(view, a) => match evaluate(values, a)? {
            Absolute(a) => Some(Absolute(view.wrap(a))),
            InFrame(_) => None,
        },
        Expr::Modular(..) | Expr::Exact(..) => None,
    }
}

/// Where in the frame a probe loads.
fn loads(probe: &Probe, values: &Constants) -> Vec<i128> {
    let offset = |(observation, _): &(Observation, _)| {
        let Observation::Load(address, _) = observation else {
            return None;
        };
        let (base, _) = &probe.observations[address.with_offset(0).as_var()?.0 as usize - 1];
        match base {
            Observation::Register(register, _) => match values.get(register)? {
                Known::InFrame(offset) => Some(offset + address.offset().to_i128()?),
                Known::Absolute(_) => None,
            },
            _ => None,
        }
    };
    probe.observations.iter().filter_map(offset).collect()
}

/// Constant propagation: what is known before each instruction.
fn propagate(abi: &Abi, entry: u64, code: &Code) -> BTreeMap<u64, Constants> {
    let start = Constants::from([(Register::STACK, Known::InFrame(0))]);
    let mut before = BTreeMap::from([(entry, start)]);
    let mut pending = BTreeSet::from([InOrder::new(entry)]);
    while let Some(pc) = pending.pop_first().map(InOrder::pc) {
        let (micro, transfer) = &code[&pc];
        let mut values = before[&pc].clone();
        match micro {
            Some(Micro::Assign {
                register, value, ..
            }) => match evaluate(&values, value) {
                Some(known) => _ = values.insert(*register, known),
                None => _ = values.remove(register),
            },
            Some(Micro::Load { register, .. }) => _ = values.remove(register),
            Some(Micro::System { .. }) => values.retain(|register, _| {
                *register != abi.result
                    && (abi.calls.keeps_registers || abi.kept.contains(*register))
            }),
            _ => {}
        }
        if let Transfer::Call { .. } = transfer {
            values.retain(|register, _| abi.kept.contains(*register));
        }
        for next in transfer.successors() {
            let mut met = values.clone();
            if let Some(old) = before.get(&next) {
                met.retain(|register, known| old.get(register) == Some(known));
            }
            if before.insert(next, met.clone()) != Some(met) {
                pending.insert(InOrder::new(next));
            }
        }
    }
    before
}

impl<'a> Cfgs<'a> {
    pub fn cells(&self, entry: u64, code: &Code) -> Cells {
        let mut cells = Cells::default();
        let (mut in_frame, mut observed) = (Vec::new(), Vec::new());
        let (mut private, mut escaped) = (BTreeSet::new(), BTreeSet::new());
        let mut stored = BTreeMap::<i128, Vec<i128>>::new();
        for (pc, values) in propagate(self.context.program.abi(), entry, code) {
            if let Some(Known::InFrame(offset)) = values.get(&Register::STACK) {
                cells.stack.insert(pc, *offset);
            }
            observed.extend(
                self.probes_at(pc)
                    .flat_map(|probe| loads(probe, &values))
                    .map(|offset| (pc, offset)),
            );
            let (address, size, is_load) = match &code[&pc].0 {
                Some(Micro::Load { address, size, .. }) => (address, *size, true),
                Some(Micro::Store { address, size, .. }) => (address, *size, false),
                Some(Micro::Assign {
                    register, value, ..
                }) if *register != Register::STACK => {
                    // Without redzones, a variable is shared if the sanitizer is told of its accesses.
                    if let Some(Known::InFrame(offset)) = evaluate(&values, value) {
                        escaped.insert(offset);
                    }
                    continue;
                }
                _ => continue,
            };
            match evaluate(&values, address) {
                Some(Known::InFrame(offset)) => {
                    in_frame.push((pc, offset, i128::from(size)));
                    // No callee reads what lies below the stack pointer, such as a stub's return address.
                    let is_below = cells.stack.get(&pc).is_some_and(|top| offset < *top);
                    private.extend((is_load || is_below).then_some(offset));
                    if let Some(Micro::Store { value, .. }) = &code[&pc].0
                        && let Some(Known::Absolute(word)) = evaluate(&values, value)
                    {
                        stored.entry(offset).or_default().push(word);
                    }
                }
                Some(Known::Absolute(address)) => {
                    let global = self.variable_at(address).map(Storage::Global);
                    cells.accessed.extend(global.map(|cell| (pc, cell)));
                }
                None => {}
            }
        }
        // After `longjmp`, a slot may be read from anywhere.
        if code
            .values()
            .any(|(_, transfer)| self.saves_stack(transfer))
        {
            return cells;
        }
        let extents: BTreeSet<(i128, i128)> = in_frame.iter().map(|a| (a.1, a.2)).collect();
        let variables = frame::variables(self.context.program, &stored);
        for &(offset, size) in &extents {
            let is_shared =
                escaped.contains(&offset) || variables.iter().any(|it| it.contains(&offset));
            let nearby = extents.range((offset - 7, 0)..(offset + size, 0));
            let is_alone = nearby
                .filter(|(other, length)| other + length > offset)
                .count()
                == 1;
            if is_alone && offset < 0 && private.contains(&offset) && !is_shared {
                cells.slots.push(offset);
            }
        }
        for (pc, offset) in observed {
            cells
                .observed
                .entry(pc)
                .or_default()
                .extend(cells.slots.binary_search(&offset));
        }
        for (pc, offset, _) in in_frame {
            let slot = cells.slots.binary_search(&offset).map(Storage::Slot);
            cells.accessed.extend(slot.map(|cell| (pc, cell)));
        }
        cells
    }

    fn variable_at(&self, address: i128) -> Option<u64> {
        let address = u64::try_from(address).ok()?;
        (self.context.debug.variable_at(address)?.start == address).then_some(address)
    }

    fn saves_stack(&self, transfer: &Transfer) -> bool {
        let Transfer::Call {
            target: Some(entry),
            ..
        } = transfer
        else {
            return false;
        };
        is_in_setjmp(self.context.debug, *entry)
    }
}
