//! From bytes to the instructions that the model knows, by way of `iced-x86`.

use iced_x86::{Code, ConditionCode, Decoder, DecoderOptions, Mnemonic, OpKind, Register};

use super::instruction::{
    Address, Binary, Bit, Condition, General, Instruction, Operand, Predicate, Scan, Segment,
    Shift, Source, Unary, Vector, VectorOperand, Width,
};
use super::opaque::{self, Target};
use crate::View;

/// Any instruction of the processor, at the start of `bytes`.
pub struct Decoded(iced_x86::Instruction);

fn general(register: Register) -> Option<General> {
    (register.is_gpr()).then(|| General(register.full_register().number() as u8))
}

/// No register, or one of 64 bits.
fn part_of_address(register: Register) -> Option<Option<General>> {
    (matches!(register, Register::None | Register::RIP) || register.is_gpr64())
        .then(|| general(register))
}

impl Decoded {
    pub fn new(bytes: &[u8], pc: u64) -> Option<Self> {
        let found = Decoder::with_ip(64, bytes, pc, DecoderOptions::NONE).decode();
        (!found.is_invalid()).then_some(Self(found))
    }

    pub fn next(&self) -> u64 {
        self.0.next_ip()
    }

    /// Whether it is there to end the program, in whichever encoding.
    pub fn is_trap(&self) -> bool {
        use Mnemonic::{Int3, Ud1, Ud2};
        matches!(self.0.mnemonic(), Int3 | Ud1 | Ud2)
    }

    /// What the model makes of it.
    pub fn known(&self) -> Option<Instruction> {
        let it = &self.0;
        let has_plain_segment = matches!(
            it.segment_prefix(),
            Register::None | Register::CS | Register::FS | Register::GS
        );
        if it.has_lock_prefix()
            || it.has_rep_prefix()
            || it.has_repne_prefix()
            || !has_plain_segment
        {
            return None;
        }
        (self.moving())
            .or_else(|| self.calculating())
            .or_else(|| self.controlling())
            .or_else(|| self.conditional())
            .or_else(|| self.on_vectors())
            .or_else(|| self.opaque())
    }

    fn address(&self) -> Option<Address> {
        let it = &self.0;
        Some(Address {
            segment: match it.segment_prefix() {
                Register::FS => Some(Segment::Fs),
                Register::GS => Some(Segment::Gs),
                _ => None,
            },
            base: part_of_address(it.memory_base())?,
            index: part_of_address(it.memory_index())?.map(|r| (r, it.memory_index_scale())),
            displacement: it.memory_displacement64() as i64,
        })
    }

    fn operand(&self, index: u32) -> Option<Operand> {
        use Register::{AH, BH, CH, DH};
        match (self.0.op_kind(index), self.0.op_register(index)) {
            (OpKind::Register, high @ (AH | CH | DH | BH)) => general(high).map(Operand::HighByte),
            (OpKind::Register, register) => general(register).map(Operand::Direct),
            (OpKind::Memory, _) => self.address().map(Operand::Indirect),
            _ => Some(Operand::Immediate(self.0.try_immediate(index).ok()? as i64)),
        }
    }

    fn register(&self, index: u32) -> Option<General> {
        match self.operand(index)? {
            Operand::Direct(register) => Some(register),
            _ => None,
        }
    }

    fn width(&self, index: u32) -> Width {
        8 * match self.0.op_kind(index) {
            OpKind::Register => self.0.op_register(index).size(),
            _ => self.0.memory_size().size(),
        } as Width
    }

    fn moving(&self) -> Option<Instruction> {
        use Instruction::{Bswap, Extend, Lea, Mov, SpreadSign, Xchg};
        let (width, rax) = (self.width(0), super::instruction::RAX);
        let extend = |signed| {
            let bits = self.width(1);
            let (to, from) = (self.register(0)?, self.operand(1)?);
            Some(Extend(View { signed, bits }, width, to, from))
        };
        let double = |bits| Extend(View::signed(bits), 2 * bits, rax, Operand::Direct(rax));
        let has_long_address =
            (Code::Mov_AL_moffs8..=Code::Mov_moffs64_RAX).contains(&self.0.code());
        Some(match self.0.mnemonic() {
            Mnemonic::Mov if !has_long_address => Mov(width, self.operand(0)?, self.operand(1)?),
            Mnemonic::Movzx => extend(false)?,
            Mnemonic::Movsx => extend(true)?,
            Mnemonic::Movsxd if width == 64 => extend(true)?,
            Mnemonic::Cbw => double(8),
            Mnemonic::Cwde => double(16),
            Mnemonic::Cdqe => double(32),
            Mnemonic::Cwd => SpreadSign(16),
            Mnemonic::Cdq => SpreadSign(32),
            Mnemonic::Cqo => SpreadSign(64),
            Mnemonic::Lea => Lea(width, self.register(0)?, self.address()?),
            Mnemonic::Xchg if width > 8 => Xchg(width, self.register(0)?, self.register(1)?),
            Mnemonic::Bswap if width >= 32 => Bswap(width, self.register(0)?),
            _ => return None,
        })
    }

    fn calculating(&self) -> Option<Instruction> {
        use Instruction::{Divide, Imul, Multiply, Shld, Shrd};
        let (width, to) = (self.width(0), self.operand(0)?);
        let from = || self.operand(1);
        let binary = |op| Some(Instruction::Binary(op, width, to, from()?));
        let unary = |op| Some(Instruction::Unary(op, width, to));
        let shift = |op| Some(Instruction::Shift(op, width, to, from()?));
        let bit = |op| match (to, from()?) {
            (Operand::Indirect(_), Operand::Direct(_)) => None,
            (_, offset) => Some(Instruction::Bit(op, width, to, offset)),
        };
        let scan = |how| Some(Instruction::Scan(how, width, self.register(0)?, from()?));
        match (self.0.mnemonic(), self.0.op_count()) {
            (Mnemonic::Add, _) => binary(Binary::Add),
            (Mnemonic::Or, _) => binary(Binary::Or),
            (Mnemonic::Adc, _) => binary(Binary::Adc),
            (Mnemonic::Sbb, _) => binary(Binary::Sbb),
            (Mnemonic::And, _) => binary(Binary::And),
            (Mnemonic::Sub, _) => binary(Binary::Sub),
            (Mnemonic::Xor, _) => binary(Binary::Xor),
            (Mnemonic::Cmp, _) => binary(Binary::Cmp),
            (Mnemonic::Test, _) => binary(Binary::Test),
            (Mnemonic::Inc, _) => unary(Unary::Inc),
            (Mnemonic::Dec, _) => unary(Unary::Dec),
            (Mnemonic::Not, _) => unary(Unary::Not),
            (Mnemonic::Neg, _) => unary(Unary::Neg),
            (Mnemonic::Rol, _) => shift(Shift::Rol),
            (Mnemonic::Ror, _) => shift(Shift::Ror),
            (Mnemonic::Shl, _) => shift(Shift::Shl),
            (Mnemonic::Shr, _) => shift(Shift::Shr),
            (Mnemonic::Sar, _) => shift(Shift::Sar),
            (Mnemonic::Shld, _) if width >= 32 => {
                Some(Shld(width, to, self.register(1)?, self.operand(2)?))
            }
            (Mnemonic::Shrd, _) if width >= 32 => {
                Some(Shrd(width, to, self.register(1)?, self.operand(2)?))
            }
            (Mnemonic::Bt, _) => bit(Bit::Test),
            (Mnemonic::Bts, _) => bit(Bit::Set),
            (Mnemonic::Btr, _) => bit(Bit::Reset),
            (Mnemonic::Btc, _) => bit(Bit::Complement),
            (Mnemonic::Bsf, _) => scan(Scan::Forward),
            (Mnemonic::Tzcnt, _) => scan(Scan::Repeated),
            (Mnemonic::Bsr, _) => scan(Scan::Reverse),
            (Mnemonic::Mul, _) => Some(Multiply(View::unsigned(width), to)),
            (Mnemonic::Imul, 1) => Some(Multiply(View::signed(width), to)),
            (Mnemonic::Imul, 2) => Some(Imul(width, self.register(0)?, to, from()?)),
            (Mnemonic::Imul, _) => Some(Imul(width, self.register(0)?, from()?, self.operand(2)?)),
            (Mnemonic::Div, _) => Some(Divide(View::unsigned(width), to)),
            (Mnemonic::Idiv, _) => Some(Divide(View::signed(width), to)),
            _ => None,
        }
    }

    fn controlling(&self) -> Option<Instruction> {
        use Instruction::{Call, CallIndirect, Jmp, JmpIndirect, Pop, Push, ReadBase, WriteBase};
        let target = self.0.near_branch_target();
        Some(match self.0.code() {
            Code::Push_r64 | Code::Push_rm64 | Code::Pushq_imm8 | Code::Pushq_imm32 => {
                Push(self.operand(0)?)
            }
            Code::Pop_r64 => Pop(self.register(0)?),
            Code::Jmp_rel8_64 | Code::Jmp_rel32_64 => Jmp(target),
            Code::Jmp_rm64 => JmpIndirect(self.operand(0)?),
            Code::Call_rel32_64 => Call(target),
            Code::Call_rm64 => CallIndirect(self.operand(0)?),
            Code::Retnq => Instruction::Ret,
            Code::Syscall => Instruction::Syscall,
            Code::Rdfsbase_r64 => ReadBase(Segment::Fs, self.register(0)?),
            Code::Rdgsbase_r64 => ReadBase(Segment::Gs, self.register(0)?),
            Code::Wrfsbase_r64 => WriteBase(Segment::Fs, self.register(0)?),
            Code::Wrgsbase_r64 => WriteBase(Segment::Gs, self.register(0)?),
            _ if self.0.mnemonic() == Mnemonic::Nop => Instruction::Nop,
            _ if self.is_trap() => Instruction::Trap,
            _ => return None,
        })
    }

    fn conditional(&self) -> Option<Instruction> {
        use ConditionCode::{a, ae, b, be, e, g, ge, l, le, ne, no, np, ns, o, p, s};
        let code = self.0.condition_code();
        let predicate = match code {
            o | no => Predicate::Overflow,
            b | ae => Predicate::Below,
            e | ne => Predicate::Equal,
            be | a => Predicate::BelowOrEqual,
            s | ns => Predicate::Sign,
            p | np => Predicate::Parity,
            l | ge => Predicate::Less,
            le | g => Predicate::LessOrEqual,
            ConditionCode::None => return None,
        };
        let negated = matches!(code, no | ae | ne | a | ns | np | ge | g);
        let condition = Condition { predicate, negated };
        if self.0.is_jcc_short_or_near() {
            return Some(Instruction::Jcc(condition, self.0.near_branch_target()));
        }
        Some(match self.0.op_count() {
            1 => Instruction::Set(condition, self.operand(0)?),
            _ => Instruction::Cmov(
                condition,
                self.width(0),
                self.register(0)?,
                self.operand(1)?,
            ),
        })
    }

    fn vector(&self, index: u32) -> Option<Vector> {
        let register = self.0.op_register(index);
        register.is_xmm().then(|| Vector(register.number() as u8))
    }

    fn vector_operand(&self, index: u32) -> Option<VectorOperand> {
        match self.0.op_kind(index) {
            OpKind::Memory => self.address().map(VectorOperand::Indirect),
            _ => self.vector(index).map(VectorOperand::Direct),
        }
    }

    fn on_vectors(&self) -> Option<Instruction> {
        use Instruction::{FromVector, MoveVector, ToVector, XorVector};
        let from = || self.vector_operand(1);
        let whole = |aligned| Some(MoveVector(aligned, self.vector_operand(0)?, from()?));
        let scalar = |width| match self.vector(0) {
            Some(to) => Some(ToVector(width, to, self.operand(1)?)),
            None => Some(FromVector(width, self.operand(0)?, self.vector(1)?)),
        };
        match self.0.mnemonic() {
            Mnemonic::Movaps | Mnemonic::Movapd | Mnemonic::Movdqa => whole(true),
            Mnemonic::Movups | Mnemonic::Movupd | Mnemonic::Movdqu => whole(false),
            Mnemonic::Xorps | Mnemonic::Xorpd | Mnemonic::Pxor => {
                Some(XorVector(self.vector(0)?, from()?))
            }
            Mnemonic::Movd | Mnemonic::Movss => scalar(32),
            Mnemonic::Movq | Mnemonic::Movsd => scalar(64),
            _ => None,
        }
    }

    fn opaque(&self) -> Option<Instruction> {
        use Instruction::{OpaqueCompare, OpaqueNumber, OpaqueVector};
        let target = opaque::target(self.0.mnemonic())?;
        let from = match (self.0.op1_kind(), self.width(1)) {
            // Some of these names are also those of MMX.
            _ if self.0.op1_register().is_mm() => return None,
            (OpKind::Memory, 128) => Source::Packed(self.address()?),
            (OpKind::Memory, width) => Source::Scalar(width, self.address()?),
            _ => Source::InRegister,
        };
        let number = |bits| Some(OpaqueNumber(bits, Operand::Direct(self.register(0)?), from));
        match target {
            Target::Half if self.0.op0_kind() == OpKind::Memory => {
                Some(OpaqueNumber(64, self.operand(0)?, from))
            }
            Target::Vector | Target::Half => Some(OpaqueVector(self.vector(0)?, from)),
            Target::Integer => number(self.width(0)),
            Target::Bits(bits) => number(bits),
            Target::Flags => Some(OpaqueCompare(from)),
        }
    }
}
