//! A *precedent* is the precision of the attempt that has proved a program. The program's next
//! version is tried with it first, which after most edits saves all the attempts that led there.
//!
//! It is only advice: a precedent that does not fit costs one attempt.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;

use crashproof_binary::{DebugInfo, Register, Symbol};
use crashproof_logic::{Int, Slot, Term};
use crashproof_symex::state::{Cell, Key, Location};
use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, Needs, Task};
use crate::config::{Config, Partition, Partitions};

/// After an edit the attempt may take so many times its earlier steps, and some more.
const BUDGET_FACTOR: u64 = 3;
const SPARE_BUDGET: u64 = 50_000;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Precedent {
    steps: u64,
    config: Config,
    partitions: Vec<StoredPartition>,
    needs: Needs,
    /// Where the symbols stood in which its addresses lie. Namesakes are in the order of the binary.
    symbols: BTreeMap<String, Vec<[u64; 2]>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct StoredPartition {
    address: u64,
    place: Place,
    object: Option<u32>,
    boundaries: Vec<i128>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Place {
    Register(u8),
    Cell { slot: u32, offset: i128, size: u8 },
}

impl StoredPartition {
    fn of(address: u64, Partition { key, boundaries }: &Partition) -> Option<Self> {
        let place = match &key.location {
            Location::Register(register) => Place::Register(register.0),
            Location::Cell(Cell { slot, offset, size }) => Place::Cell {
                slot: slot.0,
                offset: offset.as_constant()?.to_i128()?,
                size: *size,
            },
            _ => return None,
        };
        Some(Self {
            address,
            place,
            object: key.object.map(|slot| slot.0),
            boundaries: Vec::from_iter(boundaries.iter().filter_map(Int::to_i128)),
        })
    }

    fn partition(&self) -> Partition {
        let location = match self.place {
            Place::Register(number) => Location::Register(Register(number)),
            Place::Cell { slot, offset, size } => Location::Cell(Cell {
                slot: Slot(slot),
                offset: Term::from(Int::new(offset)),
                size,
            }),
        };
        Partition {
            key: Key {
                location,
                object: self.object.map(Slot),
            },
            boundaries: BTreeSet::from_iter(self.boundaries.iter().copied().map(Int::new)),
        }
    }
}

fn namesakes<'d>(debug: &'d DebugInfo, name: &'d str) -> impl Iterator<Item = &'d Symbol> {
    let all = debug.functions().iter().chain(debug.variables());
    all.filter(move |symbol| symbol.name == name)
}

impl Precedent {
    pub(super) fn of(debug: &DebugInfo, (config, needs, steps): (Config, Needs, u64)) -> Self {
        let partitions = config.partitions.all();
        let partitions =
            Vec::from_iter(partitions.filter_map(|(pc, it)| StoredPartition::of(pc, it)));
        let addresses = (partitions.iter().map(|it| &it.address))
            .chain(&config.switching_loops)
            .chain(config.first_reads.keys())
            .chain(&config.path_sensitive)
            .chain(&needs.globals);
        let holders = addresses.filter_map(|at| debug.function_at(*at).or(debug.variable_at(*at)));
        let names = BTreeSet::from_iter(holders.map(|symbol| &symbol.name));
        let extents = |name| Vec::from_iter(namesakes(debug, name).map(|it| [it.start, it.stop]));
        Self {
            symbols: BTreeMap::from_iter(names.into_iter().map(|it| (it.clone(), extents(it)))),
            steps,
            config,
            partitions,
            needs,
        }
    }

    /// Where an address lies now, if its symbol still has so many bytes.
    fn moved(&self, debug: &DebugInfo, address: u64) -> Option<u64> {
        let at = debug.abi().instruction(address);
        self.symbols.iter().find_map(|(name, extents)| {
            let holds = |[start, stop]: &[u64; 2]| (start..stop).contains(&&at);
            let index = extents.iter().position(holds)?;
            let (now, offset) = (namesakes(debug, name).nth(index)?, at - extents[index][0]);
            (offset < now.stop - now.start).then(|| address - at + now.start + offset)
        })
    }

    pub(super) fn attempt(&self, task: Task) -> Attempt {
        let moved = |address: &u64| self.moved(task.context.debug, *address);
        let all_moved = |all: &BTreeSet<u64>| BTreeSet::from_iter(all.iter().filter_map(moved));
        let partitions = self.partitions.iter();
        let partitions =
            Vec::from_iter(partitions.filter_map(|it| Some((moved(&it.address)?, it.partition()))));
        let config = Config {
            partitions: Partitions::of(&partitions),
            switching_loops: all_moved(&self.config.switching_loops),
            first_reads: (self.config.first_reads.iter())
                .filter_map(|(load, reread)| Some((moved(load)?, *reread)))
                .collect(),
            path_sensitive: all_moved(&self.config.path_sensitive),
            ..self.config.clone()
        };
        let needs = Needs {
            globals: all_moved(&self.needs.globals),
            ..self.needs.clone()
        };
        let budget = (self.steps.saturating_mul(BUDGET_FACTOR)).saturating_add(SPARE_BUDGET);
        Attempt::make(task, &config, &needs, &AtomicU64::new(budget))
    }
}
