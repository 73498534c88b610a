//! What a run shows of a program: the lines that it reaches, and what the harness gets to see.
//!
//! That is the output, every number that the harness's own file stores, and the final contents of
//! its local variables and its blocks. Addresses are left out, since a patch moves them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use crashproof_binary::{DebugInfo, Error, Program, Register, Service};
use crashproof_build::Built;
use crashproof_emulator::{Code, Ending, Instruction, Machine, Observer, STACK, State};

use crate::edit::plain;

/// Only so many of the bytes that a library writes for the harness are compared.
const MOST_WRITTEN: usize = 1 << 16;

/// A file and a line in it.
pub(crate) type Place = (Arc<str>, u32);

/// A program without optimisation, in which lines and values are as the source has them.
pub struct Subject {
    pub(crate) debug: DebugInfo,
    pub(crate) code: Arc<Code>,
    pub(crate) harness_file: Option<Arc<str>>,
    /// For each instruction, its place if that is in the user's files.
    pub(crate) places: Vec<Option<Place>>,
    in_harness: Vec<bool>,
    machine: Machine,
}

pub(crate) struct Observation {
    pub ending: Ending,
    pub lines: BTreeSet<Place>,
    pub behaviour: u64,
}

impl Subject {
    pub fn new(built: &Built) -> Result<Self, Error> {
        let debug = DebugInfo::parse(&built.debug)?;
        let code = Code::new(&Program::parse(&built.elf)?, &debug).ok_or(Error::Foreign)?;
        let names = built.sources.iter().flat_map(|source| source.parts.keys());
        let own: BTreeSet<Arc<str>> = names.map(|name| plain(name).into()).collect();
        let place = |pc: u64| {
            let frame = debug.frames(pc).into_iter().next()?;
            Some((own.get(plain(&frame.file?))?.clone(), frame.line?))
        };
        let places: Vec<_> = code.instructions().map(|(pc, _)| place(pc)).collect();
        let harness_file = place(code.harness).map(|(file, _)| file);
        let is_harness = |place: &Option<Place>| {
            place.is_some() && place.as_ref().map(|p| &p.0) == harness_file.as_ref()
        };
        let code = Arc::new(code);
        Ok(Self {
            in_harness: places.iter().map(is_harness).collect(),
            machine: Machine::new(Arc::clone(&code), Arc::default()),
            debug,
            code,
            harness_file,
            places,
        })
    }

    pub(crate) fn observe(&mut self, input: &[u8], fuel: u64) -> Observation {
        let mut watch = Watch {
            code: &self.code,
            in_harness: &self.in_harness,
            places: &self.places,
            executed: vec![false; self.places.len()],
            seen: DefaultHasher::new(),
            is_harness_latest: false,
            frame: None,
            blocks: Vec::new(),
            written: BTreeMap::new(),
        };
        let ending = self.machine.run(input, fuel, &mut watch).ending;
        watch.written.hash(&mut watch.seen);
        let places = self.places.iter().zip(&watch.executed);
        let reached =
            places.filter_map(|(place, executed)| place.clone().filter(|p| *executed && p.1 > 0));
        Observation {
            ending,
            lines: reached.collect(),
            behaviour: watch.seen.finish(),
        }
    }
}

struct Watch<'s> {
    code: &'s Code,
    in_harness: &'s [bool],
    places: &'s [Option<Place>],
    executed: Vec<bool>,
    seen: DefaultHasher,
    /// Whether the last instruction of the user's was the harness's.
    is_harness_latest: bool,
    /// Where the harness's frame starts.
    frame: Option<u64>,
    blocks: Vec<Range<u64>>,
    /// By the number of the block and the offset; the frame is no block.
    written: BTreeMap<(Option<usize>, u64), u8>,
}

impl Watch<'_> {
    fn write(&mut self, address: u64, bytes: impl Iterator<Item = u8>) {
        let later = self.blocks.partition_point(|block| block.end <= address);
        let (object, offset) = match self.blocks.get(later) {
            _ if (self.frame.unwrap_or(STACK.end)..STACK.end).contains(&address) => (None, address),
            Some(block) if block.contains(&address) => (Some(later), address - block.start),
            _ => return,
        };
        let room = MOST_WRITTEN.saturating_sub(self.written.len());
        let places = (offset..).map(|offset| (object, offset));
        self.written.extend(places.zip(bytes).take(room));
    }
}

/// Whether a word may be an address, or the sanitizer's name for one on the stack.
fn is_address(word: u64, state: &State) -> bool {
    state.memory.is_mapped(word) || word >> 32 == STACK.start >> 35
}

impl Observer for Watch<'_> {
    #[inline(always)]
    fn instruction(&mut self, pc: u64, instruction: &Instruction, state: &State) {
        let index = self.code.index(pc);
        self.executed[index] = true;
        if instruction.is_call() && self.places[index].is_some() {
            self.is_harness_latest = self.in_harness[index];
            self.frame.get_or_insert(state.register(Register::STACK));
        }
        let Some(size) = instruction.op.stores() else {
            return;
        };
        let word = state.register(instruction.second);
        let word = if size == 8 && is_address(word, state) {
            0
        } else {
            word
        };
        let bytes = &word.to_le_bytes()[..size as usize];
        if self.in_harness[index] {
            bytes.hash(&mut self.seen);
        } else {
            self.write(state.address(instruction), bytes.iter().copied());
        }
    }

    fn service(&mut self, service: Service, state: &State) {
        let [a, b, c] = state.arguments();
        let source = || state.memory.read(b, c).unwrap_or_default();
        match service {
            Service::Allocate if self.is_harness_latest => {
                let start = state.heap.next_start();
                self.blocks.push(start..start.saturating_add(a));
            }
            Service::Copy | Service::Move => self.write(a, source().iter().copied()),
            Service::Fill => self.write(a, (0..c).map(|_| b as u8)),
            Service::Write => self.seen.write(source()),
            _ => {}
        }
    }
}
