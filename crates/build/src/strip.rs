//! Cuts a program down to what the loader reads. Rocq reads every byte of the result, and its hash
//! should not depend on the paths in the debug information.

use object::LittleEndian as LE;
use object::elf::{FileHeader64, ProgramHeader64};
use object::pod;

const PT_RISCV_ATTRIBUTES: u32 = 0x7000_0003;

/// Gives nothing if `program` is not an ELF64 file.
pub fn strip(program: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = program.to_vec();
    let (header, _) = pod::from_bytes_mut::<FileHeader64<LE>>(&mut bytes).ok()?;
    header.e_shoff.set(LE, 0);
    header.e_shnum.set(LE, 0);
    header.e_shstrndx.set(LE, 0);
    let table = usize::try_from(header.e_phoff.get(LE)).ok()?;
    let count = header.e_phnum.get(LE).into();

    let table = bytes.get_mut(table..)?;
    let (segments, _) = pod::slice_from_bytes_mut::<ProgramHeader64<LE>>(table, count).ok()?;
    let mut end = 0;
    for segment in segments {
        if segment.p_type.get(LE) == PT_RISCV_ATTRIBUTES {
            // It lies among the debug sections. An entry of zeros is PT_NULL.
            pod::bytes_of_mut(segment).fill(0);
        }
        end = end.max(segment.p_offset.get(LE) + segment.p_filesz.get(LE));
    }
    bytes.truncate(usize::try_from(end).ok()?);
    Some(bytes)
}
