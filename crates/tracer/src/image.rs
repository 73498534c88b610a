//! What a program's file says of its code: its instructions, and the shapes of its frames.

use std::ops::Range;

use crashproof_binary::{Error, Program};
use gimli::{
    BaseAddresses, CfaRule, DebugFrame, EhFrame, LittleEndian, RegisterRule, UnwindContext,
    UnwindSection, X86_64,
};
use iced_x86::{
    Code, Decoder, DecoderOptions, Instruction, InstructionInfoFactory, Mnemonic, OpAccess,
};
use object::{Object, ObjectSection};

const LONGEST_INSTRUCTION: u64 = 15;
/// That of a direct call comes first, since its last bytes may look like an indirect one.
const CALL_LENGTHS: [u64; 6] = [5, 2, 3, 4, 6, 7];

pub struct Image {
    program: Program,
    /// C has its frames here, and C++ and the C library have theirs in the other.
    debug_frame: Vec<u8>,
    eh_frame: Vec<u8>,
    eh_frame_address: u64,
}

pub struct Call {
    /// Nothing for a call through a pointer.
    pub target: Option<u64>,
}

pub struct Access {
    pub size: u64,
    pub writes: bool,
}

/// Where the caller's frame begins, at one instruction. The return address lies just below that.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// Whether `offset` counts from rbp, and not from rsp.
    pub has_frame_pointer: bool,
    pub offset: i64,
    /// Where the caller's rbp is kept, from there.
    pub saved_frame_pointer: Option<i64>,
}

impl Image {
    /// `debug` is the program's file with its debug information.
    pub fn new(program: &Program, debug: &[u8]) -> Result<Self, Error> {
        let file = object::File::parse(debug)?;
        let section = |name| match file.section_by_name(name) {
            Some(section) => Ok((section.address(), section.data()?.to_vec())),
            None => Ok::<_, Error>((0, Vec::new())),
        };
        let (eh_frame_address, eh_frame) = section(".eh_frame")?;
        Ok(Self {
            program: program.clone(),
            debug_frame: section(".debug_frame")?.1,
            eh_frame,
            eh_frame_address,
        })
    }

    pub fn is_in_core(&self, pc: u64) -> bool {
        (self.program.entry()..self.program.ordinary_start()).contains(&pc)
    }

    fn instruction(&self, pc: u64) -> Instruction {
        let addresses = pc..pc.saturating_add(LONGEST_INSTRUCTION);
        let bytes = Vec::from_iter(addresses.map(|at| self.program.image(at)));
        Decoder::with_ip(64, &bytes, pc, DecoderOptions::NONE).decode()
    }

    /// The call that returns to an address, if one may.
    pub fn call_before(&self, back: u64) -> Option<Call> {
        self.program.is_code(back).then_some(())?;
        let candidates = CALL_LENGTHS.map(|length| self.instruction(back.wrapping_sub(length)));
        let mut candidates = candidates.into_iter();
        let call = candidates.find(|it| it.mnemonic() == Mnemonic::Call && it.next_ip() == back)?;
        Some(Call {
            target: call.is_call_near().then(|| call.near_branch_target()),
        })
    }

    /// What the instruction at `pc` does to memory.
    pub fn access(&self, pc: u64) -> Option<Access> {
        let mut factory = InstructionInfoFactory::new();
        let used = *factory.info(&self.instruction(pc)).used_memory().first()?;
        Some(Access {
            size: used.memory_size().size() as u64,
            writes: !matches!(used.access(), OpAccess::Read | OpAccess::CondRead),
        })
    }

    /// The system calls of a function.
    pub fn system_calls(&self, function: Range<u64>) -> Vec<u64> {
        let (mut pc, mut found) = (function.start, Vec::new());
        while pc < function.end && self.program.is_code(pc) {
            let instruction = self.instruction(pc);
            found.extend((instruction.code() == Code::Syscall).then_some(pc));
            pc += instruction.len().max(1) as u64;
        }
        found
    }

    pub(crate) fn shape(&self, pc: u64) -> Option<Shape> {
        // What the linker has dropped is still described, at the addresses from zero on.
        self.program.is_code(pc).then_some(())?;
        let bases = BaseAddresses::default().set_eh_frame(self.eh_frame_address);
        let mut debug_frame = DebugFrame::new(&self.debug_frame, LittleEndian);
        let mut eh_frame = EhFrame::new(&self.eh_frame, LittleEndian);
        debug_frame.set_address_size(8);
        eh_frame.set_address_size(8);
        let mut context = UnwindContext::new();
        let row = debug_frame
            .unwind_info_for_address(&bases, &mut context, pc, DebugFrame::cie_from_offset)
            .cloned();
        let row = row.or_else(|_| {
            eh_frame
                .unwind_info_for_address(&bases, &mut context, pc, EhFrame::cie_from_offset)
                .cloned()
        });
        let row = row.ok()?;
        let CfaRule::RegisterAndOffset { register, offset } = *row.cfa() else {
            return None;
        };
        [X86_64::RSP, X86_64::RBP]
            .contains(&register)
            .then(|| Shape {
                has_frame_pointer: register == X86_64::RBP,
                offset,
                saved_frame_pointer: match row.register(X86_64::RBP) {
                    Some(RegisterRule::Offset(offset)) => Some(offset),
                    _ => None,
                },
            })
    }
}
