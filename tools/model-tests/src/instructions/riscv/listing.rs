//! The encodings of RV64IMA, written down apart from the model's decoder so that they can test it.

pub mod opcode {
    pub const LOAD: u32 = 0x03;
    pub const STORE: u32 = 0x23;
    pub const AMO: u32 = 0x2f;
    pub const BRANCH: u32 = 0x63;
    pub const JALR: u32 = 0x67;
    pub const JAL: u32 = 0x6f;
}

pub const ECALL: u32 = 0x73;

/// An instruction is every word that has `bits` in the places of `mask`.
pub struct Encoding {
    pub name: &'static str,
    pub mask: u32,
    pub bits: u32,
}

const OPCODE: u32 = 0x7f;
const FUNCT3: u32 = 0x707f;
const FUNCT5: u32 = 0xf800_707f;
const FUNCT6: u32 = 0xfc00_707f;
const FUNCT7: u32 = 0xfe00_707f;

/// A mask, the bits but for funct3, and the names for funct3 = 0, 1, ...; `-` is a gap.
const ROWS: &[(u32, u32, &str)] = &[
    (OPCODE, 0x37, "lui"),
    (OPCODE, 0x17, "auipc"),
    (OPCODE, 0x6f, "jal"),
    (FUNCT3, 0x67, "jalr"),
    (FUNCT3, 0x63, "beq bne - - blt bge bltu bgeu"),
    (FUNCT3, 0x03, "lb lh lw ld lbu lhu lwu"),
    (FUNCT3, 0x23, "sb sh sw sd"),
    (FUNCT3, 0x13, "addi - slti sltiu xori - ori andi"),
    (FUNCT6, 0x13, "- slli - - - srli"),
    (FUNCT6, 0x4000_0013, "- - - - - srai"),
    (FUNCT3, 0x1b, "addiw"),
    (FUNCT7, 0x1b, "- slliw - - - srliw"),
    (FUNCT7, 0x4000_001b, "- - - - - sraiw"),
    (FUNCT7, 0x33, "add sll slt sltu xor srl or and"),
    (FUNCT7, 0x4000_0033, "sub - - - - sra"),
    (FUNCT7, 0x3b, "addw sllw - - - srlw"),
    (FUNCT7, 0x4000_003b, "subw - - - - sraw"),
    (FUNCT3, 0x0f, "fence"),
    (u32::MAX, 0x0010_0073, "ebreak"),
    (
        FUNCT7,
        0x0200_0033,
        "mul mulh mulhsu mulhu div divu rem remu",
    ),
    (FUNCT7, 0x0200_003b, "mulw - - - divw divuw remw remuw"),
    (FUNCT5 | 31 << 20, 0x1000_002f, "- - lr.w lr.d"),
    (FUNCT5, 0x1800_002f, "- - sc.w sc.d"),
    (FUNCT5, 0x0000_002f, "- - amoadd.w amoadd.d"),
    (FUNCT5, 0x0800_002f, "- - amoswap.w amoswap.d"),
    (FUNCT5, 0x2000_002f, "- - amoxor.w amoxor.d"),
    (FUNCT5, 0x4000_002f, "- - amoor.w amoor.d"),
    (FUNCT5, 0x6000_002f, "- - amoand.w amoand.d"),
    (FUNCT5, 0x8000_002f, "- - amomin.w amomin.d"),
    (FUNCT5, 0xa000_002f, "- - amomax.w amomax.d"),
    (FUNCT5, 0xc000_002f, "- - amominu.w amominu.d"),
    (FUNCT5, 0xe000_002f, "- - amomaxu.w amomaxu.d"),
];

/// Every instruction but `ecall`, which whole runs cover.
pub fn encodings() -> Vec<Encoding> {
    let row = |&(mask, bits, names): &(u32, u32, &'static str)| {
        let named = (0..).zip(names.split(' ')).filter(|&(_, name)| name != "-");
        named.map(move |(funct3, name)| Encoding {
            name,
            mask,
            bits: bits | funct3 << 12,
        })
    };
    ROWS.iter().flat_map(row).collect()
}

/// QEMU 7.2 runs the loads, stores and moves of whole vector registers even without the V extension.
pub fn is_whole_vector_transfer(word: u32) -> bool {
    let memory = word & 0x1ff0_005f == 0x0280_0007 && matches!(word >> 12 & 7, 0 | 5..);
    memory || word & FUNCT7 == 0x9e00_3057
}
