//! The core's services, system calls and atomic operations.

use crashproof_binary::{LARGEST_REQUEST, Register, Service};

use crate::{Access, Block, Cause, Instruction, Memory, Observer, State};

const NO_SUCH_CALL: u64 = -38_i64 as u64;
const BAD_DESCRIPTOR: u64 = -9_i64 as u64;
const NO_SUCH_FILE: u64 = -2_i64 as u64;
pub(crate) const SYSTEM_PAGE: u64 = 4096;
/// The most that clearing a sparse block costs, since the system does it for larger ones.
const SPARSE_UPKEEP: u64 = 128 << 10;

/// Why a run does not go on.
pub(crate) enum Stop {
    Crash(Cause),
    Exit,
    CutShort,
}

#[cold]
pub(crate) fn unmapped(address: u64, size: u64, writes: bool) -> Stop {
    Stop::Crash(Cause::Unmapped(Access {
        address,
        size,
        writes: Some(writes),
    }))
}

impl State {
    #[inline(always)]
    pub(crate) fn check(&self, address: u64, size: u64, writes: Option<bool>) -> Result<(), Stop> {
        match self.memory.first_unaddressable(address, size) {
            None => Ok(()),
            Some(address) => Err(Stop::Crash(Cause::Unaddressable(Access {
                address,
                size,
                writes,
            }))),
        }
    }

    pub(crate) fn allocate(&mut self, size: u64) -> Result<Block, Stop> {
        if size > LARGEST_REQUEST {
            return Err(Stop::Crash(Cause::BadRequest(size)));
        }
        let block = self.heap.add(size).ok_or(Stop::Exit)?;
        (self.memory.open_block(block.start, size)).ok_or(Stop::CutShort)?;
        Ok(block)
    }

    fn block(&mut self, start: u64) -> Result<&mut Block, Stop> {
        // A read-only input lies inside a larger block.
        let is_own = start != self.memory.sealed.start;
        (self.heap.live_at(start).filter(|_| is_own)).ok_or(Stop::Crash(Cause::BadBlock(start)))
    }

    pub(crate) fn release(&mut self, start: u64) -> Result<u64, Stop> {
        let block = self.block(start)?;
        block.is_live = false;
        let size = block.size;
        self.memory.close_block(start, size);
        Ok(size)
    }

    /// Why a write has failed.
    #[cold]
    pub(crate) fn refusal(&self, address: u64, size: u64) -> Stop {
        let Memory { sparse, sealed, .. } = &self.memory;
        if !sealed.contains(&address)
            && self.memory.is_mapped(address)
            && !sparse.has_room_for(size)
        {
            return Stop::CutShort;
        }
        unmapped(address, size, true)
    }

    /// What it takes to open or close a block, in bytes.
    fn upkeep(&self, start: u64, size: u64) -> u64 {
        if self.memory.sparse.contains(start) {
            size.min(SPARSE_UPKEEP) + size / SYSTEM_PAGE
        } else {
            size / 8
        }
    }

    /// Gives how many bytes the service has worked on.
    pub(crate) fn serve(&mut self, service: Service) -> Result<u64, Stop> {
        let [a, b, c] = self.arguments();
        let (result, work) = match service {
            Service::Mark => {
                self.memory.mark(a, b, c).ok_or(unmapped(a, b, true))?;
                (a, b / 8)
            }
            Service::Allocate => {
                let start = self.allocate(a)?.start;
                (start, self.upkeep(start, a))
            }
            Service::Release => {
                let size = self.release(a)?;
                (a, self.upkeep(a, size))
            }
            Service::Measure => (self.block(a)?.size, 0),
            Service::Copy if a != b && a.abs_diff(b) < c => {
                return Err(Stop::Crash(Cause::Overlap));
            }
            Service::Copy | Service::Move if c > 0 => {
                self.check(b, c, Some(false))?;
                self.check(a, c, Some(true))?;
                self.memory
                    .copy(a, b, c)
                    .ok_or_else(|| self.refusal(a, c))?;
                (a, c)
            }
            Service::Fill if c > 0 => {
                self.check(a, c, Some(true))?;
                if b as u8 == 0 && self.memory.is_zero(a, c) {
                    (a, c / SYSTEM_PAGE)
                } else {
                    let filled = self.memory.write(a, c).map(|bytes| bytes.fill(b as u8));
                    filled.ok_or_else(|| self.refusal(a, c))?;
                    (a, c)
                }
            }
            _ => (a, 0),
        };
        self.registers[usize::from(Register::RESULT.0)] = result;
        Ok(work)
    }

    /// The process has an empty standard input and no files, and its output is dropped.
    pub(crate) fn call_system(
        &mut self,
        instruction: &Instruction,
        observer: &mut impl Observer,
    ) -> Result<u64, Stop> {
        let [a, b, c] = self.arguments();
        Ok(match self.register(Register::NUMBER) {
            // openat
            56 => NO_SUCH_FILE,
            // read, readv, munmap
            63 | 65 | 215 => 0,
            // write
            64 => {
                observer.service(Service::Write, self);
                match instruction.is_allocation_gate() && self.heap.fails() {
                    true => BAD_DESCRIPTOR,
                    false => c,
                }
            }
            // writev
            66 => (0..c.min(1024)).try_fold(0_u64, |total, index| {
                let field = |offset| self.memory.number::<8>(b.wrapping_add(16 * index + offset));
                let (start, size) = field(0).zip(field(8)).ok_or(Stop::CutShort)?;
                let first = usize::from(Register::SECOND_ARGUMENT.0);
                self.registers[first..][..2].copy_from_slice(&[start, size]);
                observer.service(Service::Write, self);
                self.registers[first..][..2].copy_from_slice(&[b, c]);
                Ok(total.wrapping_add(size))
            })?,
            // exit, exit_group
            93 | 94 => return Err(Stop::Exit),
            // set_tid_address
            96 => 1,
            // kill, tkill, tgkill
            129..=131 => return Err(Stop::Crash(Cause::Trap)),
            // mmap
            222 if a == 0 && b < LARGEST_REQUEST / 2 => {
                (self.allocate(b + SYSTEM_PAGE)?.start).next_multiple_of(SYSTEM_PAGE)
            }
            // mprotect, by which the driver makes the input read-only
            226 if c == 1 => {
                self.memory.sealed = a..a.saturating_add(b);
                0
            }
            _ => NO_SUCH_CALL,
        })
    }

    /// There is one thread, so a conditional store always succeeds.
    pub(crate) fn atomically(&mut self, instruction: &Instruction) -> Result<u64, Stop> {
        let word = instruction.constant;
        let size = if word >> 12 & 1 == 1 { 8 } else { 4 };
        let extended = |n: u64| if size == 8 { n } else { n as i32 as u64 };
        let address = self.register(instruction.first);
        let operand = extended(self.register(instruction.second));
        let place = (self.memory.write(address, size as u64))
            .filter(|_| address.is_multiple_of(size as u64));
        let place = place.ok_or(unmapped(address, size as u64, true))?;
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(place);
        let old = extended(u64::from_le_bytes(bytes));
        let (new, result) = match word >> 27 {
            0 => (old.wrapping_add(operand), old),
            1 => (operand, old),
            2 => (old, old),
            3 => (operand, 0),
            4 => (old ^ operand, old),
            8 => (old | operand, old),
            12 => (old & operand, old),
            16 => ((old as i64).min(operand as i64) as u64, old),
            20 => ((old as i64).max(operand as i64) as u64, old),
            24 => (old.min(operand), old),
            28 => (old.max(operand), old),
            _ => return Err(Stop::Crash(Cause::Trap)),
        };
        place.copy_from_slice(&new.to_le_bytes()[..size]);
        Ok(result)
    }
}
