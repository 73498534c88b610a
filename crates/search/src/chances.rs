//! Rations work that would else be repeated for many inputs.

use std::collections::HashMap;
use std::hash::Hash;

/// How often there has been a chance at each thing.
pub(crate) struct Chances<K> {
    counts: HashMap<K, u32>,
    first: u32,
}

impl<K: Hash + Eq> Chances<K> {
    /// So many first chances are taken, and then ever fewer.
    pub fn new(first: u32) -> Self {
        Self {
            counts: HashMap::new(),
            first,
        }
    }

    pub fn is_due(&mut self, key: K) -> bool {
        let count = self.counts.entry(key).or_default();
        *count += 1;
        *count <= self.first || count.is_power_of_two()
    }
}
