//! The image, the stack and the heap in one array, with which bytes are addressable.
//! From the first block that does not fit in it, the heap is [`Sparse`].

use std::ops::Range;

use crashproof_binary::{Program, STACK_SIZE};

use crate::sparse::{Sparse, copy_sparsely};

const BASE: u64 = 0x40_0400_0000;
/// The heap follows it.
pub const STACK: Range<u64> = BASE..BASE + STACK_SIZE;
/// So many bytes below the stack are not mapped.
pub const STACK_GUARD: u64 = 1 << 26;
pub(crate) const GUARD: Range<u64> = BASE - STACK_GUARD..BASE;
/// So much of the heap lies in the array. The largest input and a copy of it fit.
const DENSE_HEAP: u64 = 160 << 20;

/// The unit in which changes are undone.
const PAGE: usize = 1024;
const SYSTEM_PAGE: u64 = 4096;
const GRANULE: usize = 8;

pub struct Memory {
    image: Range<u64>,
    writable_from: u64,
    bytes: Vec<u8>,
    /// For each granule, how many of its leading bytes are addressable.
    shadow: Vec<u8>,
    is_changed: Vec<bool>,
    changed: Vec<usize>,
    /// How much of `bytes` this run has been given.
    used: usize,
    /// How much of that lies below the sparse part.
    reach: usize,
    pub(crate) sparse: Sparse,
    /// The input, if the program has made it read-only.
    pub(crate) sealed: Range<u64>,
}

/// Most of the stack is never touched, and a copy leaves it so.
impl Clone for Memory {
    fn clone(&self) -> Self {
        Self {
            image: self.image.clone(),
            bytes: copy_sparsely(&self.bytes),
            shadow: self.shadow.clone(),
            is_changed: self.is_changed.clone(),
            changed: self.changed.clone(),
            sparse: self.sparse.clone(),
            sealed: self.sealed.clone(),
            ..*self
        }
    }
}

impl Memory {
    pub(crate) fn load(program: &Program) -> Self {
        let regions = || program.regions().iter();
        let start = regions().map(|r| r.start).min().unwrap_or(0) / SYSTEM_PAGE * SYSTEM_PAGE;
        let end = regions().map(|r| r.stop).max().unwrap_or(0);
        let image = start..end.next_multiple_of(SYSTEM_PAGE);
        let writable = regions().filter(|region| region.writable);
        let size = (image.end - start + STACK_SIZE) as usize;
        let mut bytes = vec![0; size];
        for (start, contents) in program.contents() {
            bytes[(start - image.start) as usize..][..contents.len()].copy_from_slice(contents);
        }
        Self {
            writable_from: writable.map(|r| r.start).min().unwrap_or(image.end),
            image,
            bytes,
            shadow: vec![GRANULE as u8; size / GRANULE],
            is_changed: vec![false; size / PAGE],
            changed: Vec::new(),
            used: size,
            reach: size,
            sparse: Sparse::default(),
            sealed: 0..0,
        }
    }

    /// Where these bytes lie in the array, if they are mapped.
    #[inline(always)]
    fn place(&self, address: u64, size: u64) -> Option<Range<usize>> {
        let image_size = self.image.end - self.image.start;
        let (first, limit) = match address.checked_sub(BASE) {
            Some(offset) => (offset + image_size, self.reach as u64),
            None => (address.checked_sub(self.image.start)?, image_size),
        };
        let last = first.checked_add(size).filter(|last| *last <= limit)?;
        Some(first as usize..last as usize)
    }

    /// Whether an address belongs to the image, the stack or the heap.
    pub fn is_mapped(&self, address: u64) -> bool {
        self.place(address, 0).is_some() || self.sparse.contains(address)
    }

    #[inline(always)]
    pub fn read(&self, address: u64, size: u64) -> Option<&[u8]> {
        match self.place(address, size) {
            Some(place) => self.bytes.get(place),
            None => self.sparse.read(address, size),
        }
    }

    #[inline(always)]
    pub fn number<const SIZE: usize>(&self, address: u64) -> Option<u64> {
        let mut word = [0; 8];
        word[..SIZE].copy_from_slice(self.read(address, SIZE as u64)?);
        Some(u64::from_le_bytes(word))
    }

    #[inline(always)]
    pub(crate) fn write(&mut self, address: u64, size: u64) -> Option<&mut [u8]> {
        if address < self.writable_from || self.sealed.contains(&address) {
            return None;
        }
        let Some(place) = self.place(address, size) else {
            return self.sparse.write(address, size);
        };
        self.note_change(&place);
        self.bytes.get_mut(place)
    }

    pub(crate) fn copy(&mut self, to: u64, from: u64, size: u64) -> Option<()> {
        let Some((source, target)) = self.place(from, size).zip(self.place(to, size)) else {
            if !self.is_zero(from, size) || !self.is_zero(to, size) {
                self.sparse.has_room_for(size).then_some(())?;
                let bytes = self.read(from, size)?.to_owned();
                self.write(to, size)?.copy_from_slice(&bytes);
            }
            return Some(());
        };
        self.write(to, size)?;
        self.bytes.copy_within(source, target.start);
        Some(())
    }

    /// Whether these bytes are known to be zero without a look at them.
    pub(crate) fn is_zero(&self, address: u64, size: u64) -> bool {
        self.sparse.is_untouched(address, size)
    }

    #[inline(always)]
    fn note_change(&mut self, place: &Range<usize>) {
        for page in place.start / PAGE..place.end.div_ceil(PAGE) {
            if !self.is_changed[page] {
                self.is_changed[page] = true;
                self.changed.push(page);
            }
        }
    }

    /// Whether these bytes lie in the addressable part of one granule.
    #[inline(always)]
    pub(crate) fn is_plainly_addressable(&self, address: u64, size: u64) -> bool {
        let fits = |start: usize, open: &u8| start % GRANULE + size as usize <= usize::from(*open);
        self.place(address, 1).is_some_and(|it| {
            self.shadow
                .get(it.start / GRANULE)
                .is_some_and(|open| fits(it.start, open))
        })
    }

    /// The first of these bytes that is not addressable.
    #[inline(always)]
    pub fn first_unaddressable(&self, address: u64, size: u64) -> Option<u64> {
        let Some(Range { start, .. }) = self.place(address, 1) else {
            return self.sparse.first_unaddressable(address, size);
        };
        let open = self.shadow.get(start / GRANULE).copied().unwrap_or(0);
        if size <= 8 && start % GRANULE + size as usize <= open.into() {
            return None;
        }
        let (mut at, end) = (start, start.saturating_add(size as usize));
        while at < end {
            let granule = at / GRANULE;
            let open = self.shadow.get(granule).map_or(0, |n| usize::from(*n));
            let stop = granule * GRANULE + open;
            if stop < end && open < GRANULE {
                return Some(address + (stop.max(at) - start) as u64);
            }
            at = (granule + 1) * GRANULE;
        }
        None
    }

    /// Makes the first `open` of `size` bytes addressable, and the others not.
    pub(crate) fn mark(&mut self, address: u64, size: u64, open: u64) -> Option<()> {
        let Some(place) = self.place(address, size) else {
            return self.sparse.mark(address, size, open);
        };
        self.note_change(&place);
        self.set_shadow(place, open as usize);
        Some(())
    }

    fn set_shadow(&mut self, place: Range<usize>, open: usize) {
        let shadow = &mut self.shadow[place.start / GRANULE..place.end.div_ceil(GRANULE)];
        let (whole, rest) = shadow.split_at_mut(shadow.len().min(open / GRANULE));
        whole.fill(GRANULE as u8);
        rest.fill(0);
        if let Some(partial) = rest.first_mut() {
            *partial = (open % GRANULE) as u8;
        }
    }

    /// Where an address of the stack or the heap lies in the array, or would.
    fn index(&self, address: u64) -> usize {
        (address - BASE + self.image.end - self.image.start) as usize
    }

    /// Makes a new block addressable, and gives the run the memory that it takes.
    pub(crate) fn open_block(&mut self, start: u64, size: u64) -> Option<()> {
        let end = start.checked_add(size)? + SYSTEM_PAGE;
        if self.sparse.is_in_use() || end > STACK.end + DENSE_HEAP {
            self.reach = self.reach.min(self.index(start));
            return self.sparse.add(start, size);
        }
        self.used = self.used.max(self.index(end).next_multiple_of(PAGE));
        self.reach = self.used;
        if self.bytes.len() < self.used {
            self.bytes.try_reserve(self.used - self.bytes.len()).ok()?;
            self.bytes.resize(self.used, 0);
            self.shadow.resize(self.used / GRANULE, 0);
            self.is_changed.resize(self.used / PAGE, false);
        }
        self.set_shadow(self.place(start, size)?, size as usize);
        Some(())
    }

    pub(crate) fn close_block(&mut self, start: u64, size: u64) {
        if self.sparse.contains(start) {
            self.sparse.remove(start);
        } else if let Some(place) = self.place(start, size) {
            self.set_shadow(place, 0);
        }
    }

    /// Goes back to an earlier state of itself.
    pub(crate) fn restore(&mut self, earlier: &Self) {
        for page in self.changed.drain(..) {
            self.is_changed[page] = false;
            let (bytes, granules) = (page * PAGE..(page + 1) * PAGE, PAGE / GRANULE);
            if bytes.end > earlier.used {
                self.bytes[bytes].fill(0);
                continue;
            }
            self.bytes[bytes.clone()].copy_from_slice(&earlier.bytes[bytes]);
            let shadow = page * granules..(page + 1) * granules;
            self.shadow[shadow.clone()].copy_from_slice(&earlier.shadow[shadow]);
        }
        // Blocks come and go without a note of their pages.
        let heap = (self.image.end - self.image.start + STACK_SIZE) as usize / GRANULE;
        let (old, new) = (earlier.used / GRANULE, self.used / GRANULE);
        self.shadow[heap..old].copy_from_slice(&earlier.shadow[heap..old]);
        self.shadow[old..new].fill(0);
        (self.used, self.reach) = (earlier.used, earlier.reach);
        self.sealed = earlier.sealed.clone();
        if self.sparse.is_in_use() {
            self.sparse = earlier.sparse.clone();
        }
    }
}
