//! What instructions do to numbers.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Op {
    Add, Sub, And, Or, Xor, Sll, Srl, Sra, Slt, Sltu,
    Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu,
    Addw, Subw, Sllw, Srlw, Sraw, Mulw, Divw, Divuw, Remw, Remuw,
    Lb, Lh, Lw, Ld, Lbu, Lhu, Lwu,
    Sb, Sh, Sw, Sd,
    Beq, Bne, Blt, Bge, Bltu, Bgeu,
    /// `jal` and `jalr`.
    Jump,
    /// The constant is the instruction's word.
    Atomic,
    System,
    /// The entry of a service of the core.
    Service,
    Trap,
}

fn extended(word: u64) -> u64 {
    word as i32 as u64
}

fn quotient(a: i64, b: i64) -> u64 {
    (if b == 0 { -1 } else { a.wrapping_div(b) }) as u64
}

fn remainder(a: i64, b: i64) -> u64 {
    (if b == 0 { a } else { a.wrapping_rem(b) }) as u64
}

impl Op {
    /// The result, if this is an operation on two numbers.
    #[inline(always)]
    pub fn compute(self, a: u64, b: u64) -> Option<u64> {
        let (x, y) = (a as i64, b as i64);
        let (short_x, short_y) = (i64::from(a as i32), i64::from(b as i32));
        let (low_a, low_b) = (u64::from(a as u32), u64::from(b as u32));
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Sll => a << (b & 63),
            Self::Srl => a >> (b & 63),
            Self::Sra => (x >> (b & 63)) as u64,
            Self::Slt => u64::from(x < y),
            Self::Sltu => u64::from(a < b),
            Self::Mul => a.wrapping_mul(b),
            Self::Mulh => ((i128::from(x) * i128::from(y)) >> 64) as u64,
            Self::Mulhsu => ((i128::from(x) * i128::from(b)) >> 64) as u64,
            Self::Mulhu => ((u128::from(a) * u128::from(b)) >> 64) as u64,
            Self::Div => quotient(x, y),
            Self::Divu => a.checked_div(b).unwrap_or(u64::MAX),
            Self::Rem => remainder(x, y),
            Self::Remu => a.checked_rem(b).unwrap_or(a),
            Self::Addw => extended(a.wrapping_add(b)),
            Self::Subw => extended(a.wrapping_sub(b)),
            Self::Sllw => extended(a << (b & 31)),
            Self::Srlw => extended(low_a >> (b & 31)),
            Self::Sraw => (short_x >> (b & 31)) as u64,
            Self::Mulw => extended(a.wrapping_mul(b)),
            Self::Divw => extended(quotient(short_x, short_y)),
            Self::Divuw => extended(low_a.checked_div(low_b).unwrap_or(u64::MAX)),
            Self::Remw => extended(remainder(short_x, short_y)),
            Self::Remuw => extended(low_a.checked_rem(low_b).unwrap_or(low_a)),
            _ => return None,
        })
    }

    /// Whether it is taken, if this is a branch.
    #[inline(always)]
    pub fn decide(self, a: u64, b: u64) -> Option<bool> {
        Some(match self {
            Self::Beq => a == b,
            Self::Bne => a != b,
            Self::Blt => (a as i64) < b as i64,
            Self::Bge => a as i64 >= b as i64,
            Self::Bltu => a < b,
            Self::Bgeu => a >= b,
            _ => return None,
        })
    }

    /// Whether it is a load or a store.
    #[inline(always)]
    pub fn is_access(self) -> bool {
        (Self::Lb as u8..=Self::Sd as u8).contains(&(self as u8))
    }

    /// The size of a load, and whether it extends the sign.
    #[inline(always)]
    pub fn loads(self) -> Option<(u64, bool)> {
        Some(match self {
            Self::Lb | Self::Lbu => (1, self == Self::Lb),
            Self::Lh | Self::Lhu => (2, self == Self::Lh),
            Self::Lw | Self::Lwu => (4, self == Self::Lw),
            Self::Ld => (8, false),
            _ => return None,
        })
    }

    /// The size of a store.
    #[inline(always)]
    pub fn stores(self) -> Option<u64> {
        Some(match self {
            Self::Sb => 1,
            Self::Sh => 2,
            Self::Sw => 4,
            Self::Sd => 8,
            _ => return None,
        })
    }
}
