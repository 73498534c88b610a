//! Why a file cannot be read as a program.

/// What is wrong with an executable. The caller adds the name of the file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a well-formed ELF file: {0}")]
    Elf(#[from] object::Error),
    #[error("not a static, little-endian executable for a processor that crashproof knows")]
    Foreign,
    #[error("the segment at {address:#x} {cause}")]
    Segment { address: u64, cause: &'static str },
    #[error("the entry point {0:#x} is not in an executable segment")]
    Entry(u64),
    #[error("the debug information is damaged: {0}")]
    Dwarf(#[from] gimli::Error),
}
