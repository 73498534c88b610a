//! The part of the heap that is too large for one array.
//!
//! Each live block has an allocation of its own, which takes memory only where it has been written.
//! A freed block takes none. So a run may hold gigabytes, or allocate and free them.

use std::collections::BTreeMap;
use std::ops::Range;

const PAGE: usize = 4096;
/// A run that holds more written pages than this is cut short.
const MOST_PAGES: usize = (1 << 30) / PAGE;
/// What a load finds outside the live blocks.
const NOTHING: [u8; 8] = [0; 8];

/// A copy of `bytes` whose pages of zeros take no memory.
pub(crate) fn copy_sparsely(bytes: &[u8]) -> Vec<u8> {
    let mut copy = vec![0; bytes.len()];
    for (to, from) in copy.chunks_mut(PAGE).zip(bytes.chunks(PAGE)) {
        if *from != [0; PAGE][..from.len()] {
            to.copy_from_slice(from);
        }
    }
    copy
}

struct Held {
    bytes: Vec<u8>,
    is_written: Vec<bool>,
    /// The ranges that have been marked as not addressable, from their start to their end.
    closed: BTreeMap<usize, usize>,
}

impl Clone for Held {
    fn clone(&self) -> Self {
        let mut bytes = vec![0; self.bytes.len()];
        let pages = bytes.chunks_mut(PAGE).zip(self.bytes.chunks(PAGE));
        for ((to, from), _) in pages.zip(&self.is_written).filter(|page| *page.1) {
            to.copy_from_slice(from);
        }
        Self {
            bytes,
            is_written: self.is_written.clone(),
            closed: self.closed.clone(),
        }
    }
}

fn pages(range: &Range<usize>) -> Range<usize> {
    range.start / PAGE..range.end.div_ceil(PAGE)
}

#[derive(Clone, Default)]
pub(crate) struct Sparse {
    /// The addresses from the first block on, live or not.
    span: Range<u64>,
    live: BTreeMap<u64, Held>,
    written_pages: usize,
    pub is_unlimited: bool,
    /// Takes the stores outside the live blocks.
    sink: [u8; 8],
}

impl Sparse {
    pub fn is_in_use(&self) -> bool {
        !self.span.is_empty()
    }

    pub fn contains(&self, address: u64) -> bool {
        self.span.contains(&address)
    }

    /// Gives nothing if this machine has no room for it.
    pub fn add(&mut self, start: u64, size: u64) -> Option<()> {
        let length = usize::try_from(size).ok()?;
        let held = Held {
            bytes: bytemuck::try_zeroed_vec(length).ok()?,
            is_written: vec![false; length.div_ceil(PAGE)],
            closed: BTreeMap::new(),
        };
        self.live.insert(start, held);
        let first = if self.is_in_use() {
            self.span.start
        } else {
            start
        };
        self.span = first..start + size + PAGE as u64;
        Some(())
    }

    pub fn remove(&mut self, start: u64) {
        if let Some(held) = self.live.remove(&start) {
            self.written_pages -= held.is_written.iter().filter(|it| **it).count();
        }
    }

    /// The block that holds all these bytes, and where they lie in it.
    fn find(&self, address: u64, size: u64) -> Option<(u64, Range<usize>)> {
        let (start, held) = self.live.range(..=address).next_back()?;
        let first = address - start;
        let last = first
            .checked_add(size)
            .filter(|last| *last <= held.bytes.len() as u64)?;
        Some((*start, first as usize..last as usize))
    }

    #[cold]
    pub fn read(&self, address: u64, size: u64) -> Option<&[u8]> {
        match self.find(address, size) {
            Some((start, range)) => Some(&self.live[&start].bytes[range]),
            None => NOTHING
                .get(..size as usize)
                .filter(|_| self.contains(address)),
        }
    }

    /// Whether the run can afford to write these bytes too.
    pub fn has_room_for(&self, size: u64) -> bool {
        self.is_unlimited || self.written_pages + size as usize / PAGE <= MOST_PAGES
    }

    #[cold]
    pub fn write(&mut self, address: u64, size: u64) -> Option<&mut [u8]> {
        let Some((start, range)) = self.find(address, size) else {
            let is_mapped = self.contains(address);
            return self.sink.get_mut(..size as usize).filter(|_| is_mapped);
        };
        self.has_room_for(size).then_some(())?;
        let held = self.live.get_mut(&start)?;
        for is_written in &mut held.is_written[pages(&range)] {
            self.written_pages += usize::from(!std::mem::replace(is_written, true));
        }
        Some(&mut held.bytes[range])
    }

    /// Whether these bytes lie in one block, and are zero because nothing has been written there.
    pub fn is_untouched(&self, address: u64, size: u64) -> bool {
        let found = self.find(address, size);
        found.is_some_and(|(start, range)| {
            !self.live[&start].is_written[pages(&range)].contains(&true)
        })
    }

    #[cold]
    pub fn first_unaddressable(&self, address: u64, size: u64) -> Option<u64> {
        let Some((start, Range { start: first, .. })) = self.find(address, 1) else {
            return (size > 0).then_some(address);
        };
        let held = &self.live[&start];
        let around = held.closed.range(..=first).next_back();
        let stop = match around.filter(|(_, end)| first < **end) {
            Some(_) => first,
            None => (held.closed.range(first..).next()).map_or(held.bytes.len(), |(next, _)| *next),
        };
        (size > (stop - first) as u64).then_some(start + stop as u64)
    }

    /// Makes the first `open` of `size` bytes addressable, and the others not. The range may end in
    /// the block's last granule.
    pub fn mark(&mut self, address: u64, size: u64, open: u64) -> Option<()> {
        let (start, Range { start: first, .. }) = self.find(address, 0)?;
        let closed = &mut self.live.get_mut(&start)?.closed;
        let last = first.checked_add(size as usize)?;
        let met = closed
            .range(..last)
            .rev()
            .take_while(|(_, end)| **end > first);
        let met = Vec::from_iter(met.map(|(from, until)| *from..*until));
        let mut ranges = Vec::from_iter(std::iter::once(first + open.min(size) as usize..last));
        for old in met {
            closed.remove(&old.start);
            ranges.extend([old.start..first, last..old.end]);
        }
        let kept = ranges.into_iter().filter(|range| !range.is_empty());
        closed.extend(kept.map(|range| (range.start, range.end)));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: u64 = 1 << 40;

    #[test]
    fn only_written_pages_of_live_blocks_count() {
        let mut sparse = Sparse::default();
        sparse.add(START, 3 << 30).unwrap();
        sparse.write(START + (2 << 30) - 1, 2).unwrap().fill(7);
        assert_eq!(
            sparse.clone().read(START + (2 << 30) - 2, 3).unwrap(),
            [0, 7, 7]
        );
        assert_eq!(sparse.written_pages, 2);
        assert!(sparse.write(START, 2 << 30).is_none());
        sparse.remove(START);
        assert_eq!(sparse.written_pages, 0);
        assert_eq!(sparse.first_unaddressable(START, 1), Some(START));
    }

    #[test]
    fn marks_agree_with_a_flag_for_each_byte() {
        let (mut sparse, mut is_open) = (Sparse::default(), [true; 64]);
        sparse.add(START, 64).unwrap();
        for round in 0..500 {
            let first = round * 5 % 8 * 8;
            let size = (round * 7 / 3 % 9 * 8).min(64 - first);
            let open = round * 11 % (size + 1);
            sparse
                .mark(START + first as u64, size as u64, open as u64)
                .unwrap();
            is_open[first..first + open].fill(true);
            is_open[first + open..first + size].fill(false);
            for at in 0..64 {
                let bad = (at..at + 9).find(|byte| is_open.get(*byte) != Some(&true));
                let found = sparse.first_unaddressable(START + at as u64, 9);
                assert_eq!(found, bad.map(|byte| START + byte as u64));
            }
        }
    }
}
