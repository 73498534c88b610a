//! The instructions that the model knows. Mirrors `theories/Spec/X86/Instruction.v`, but that the
//! targets of jumps, and addresses relative to an instruction, are already absolute.

/// In bits.
pub type Width = u32;

/// A general register, by the number of its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct General(pub u8);

pub const RAX: General = General(0);
pub const RDX: General = General(2);
pub const RSP: General = General(4);
pub const R11: General = General(11);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Fs,
    Gs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub segment: Option<Segment>,
    pub base: Option<General>,
    /// With its scale.
    pub index: Option<(General, u32)>,
    pub displacement: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Direct(General),
    HighByte(General),
    Indirect(Address),
    Immediate(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorOperand {
    Direct(Vector),
    Indirect(Address),
}

/// What an opaque instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    InRegister,
    Scalar(Width, Address),
    /// 128 bits, which must be aligned.
    Packed(Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Or,
    Adc,
    Sbb,
    And,
    Sub,
    Xor,
    Cmp,
    Test,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Inc,
    Dec,
    Not,
    Neg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Rol,
    Ror,
    Shl,
    Shr,
    Sar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bit {
    Test,
    Set,
    Reset,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Overflow,
    Below,
    Equal,
    BelowOrEqual,
    Sign,
    Parity,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub predicate: Predicate,
    pub negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    Forward,
    /// With the prefix `rep`, so that it may run as `tzcnt`.
    Repeated,
    Reverse,
}

/// A destination stands before its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Mov(Width, Operand, Operand),
    /// The view is that of the source.
    Extend(crate::View, Width, General, Operand),
    SpreadSign(Width),
    Lea(Width, General, Address),
    Xchg(Width, General, General),
    Bswap(Width, General),
    Cmov(Condition, Width, General, Operand),
    Set(Condition, Operand),
    Binary(Binary, Width, Operand, Operand),
    Unary(Unary, Width, Operand),
    Shift(Shift, Width, Operand, Operand),
    Shld(Width, Operand, General, Operand),
    Shrd(Width, Operand, General, Operand),
    Bit(Bit, Width, Operand, Operand),
    Scan(Scan, Width, General, Operand),
    Imul(Width, General, Operand, Operand),
    Multiply(crate::View, Operand),
    Divide(crate::View, Operand),
    Push(Operand),
    Pop(General),
    Jcc(Condition, u64),
    Jmp(u64),
    JmpIndirect(Operand),
    Call(u64),
    CallIndirect(Operand),
    Ret,
    Nop,
    Trap,
    Syscall,
    ReadBase(Segment, General),
    WriteBase(Segment, General),
    /// Whether memory must be aligned.
    MoveVector(bool, VectorOperand, VectorOperand),
    XorVector(Vector, VectorOperand),
    ToVector(Width, Vector, Operand),
    FromVector(Width, Operand, Vector),
    OpaqueVector(Vector, Source),
    /// It writes 64 bits, of which so many may be set.
    OpaqueNumber(u32, Operand, Source),
    OpaqueCompare(Source),
}
