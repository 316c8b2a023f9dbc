//! The transposition table, which threads share without a lock.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a stored score says about the true one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bound {
    AtMost,
    AtLeast,
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    /// The best move's code, or 0.
    pub code: u16,
    pub score: i16,
    /// The static score.
    pub evaluation: i16,
    pub depth: u8,
    pub bound: Bound,
}

/// The data, and the key xor the data: a slot that two threads wrote at once matches no key.
#[derive(Default)]
struct Slot([AtomicU64; 2]);

pub(super) struct Table {
    slots: Vec<Slot>,
    /// Counts searches, in six bits.
    age: u8,
}

impl Table {
    pub fn new(megabytes: usize) -> Option<Table> {
        let mut slots = Vec::new();
        let count = (megabytes << 20) / size_of::<Slot>();
        slots.try_reserve_exact(count).ok()?;
        slots.resize_with(count, Slot::default);
        Some(Table { slots, age: 0 })
    }

    pub fn clear(&mut self) {
        self.slots.fill_with(Slot::default);
        self.age = 0;
    }

    /// Lets a new search write over what earlier ones left.
    pub fn new_search(&mut self) {
        self.age = (self.age + 1) % 64;
    }

    pub fn get(&self, key: u64) -> Option<Entry> {
        let (stored_key, entry, _) = self.read(key);
        (stored_key == key).then_some(entry)
    }

    /// Stores an entry, unless this search has a much deeper one in its place.
    pub fn put(&self, key: u64, mut entry: Entry) {
        let (old_key, old, age) = self.read(key);
        if age == self.age && entry.bound != Bound::Exact && old.depth > entry.depth + 3 {
            return;
        }
        if old_key == key && entry.code == 0 {
            entry.code = old.code;
        }
        let tail = u16::from_le_bytes([entry.depth, self.age << 2 | entry.bound as u8]);
        let fields = [entry.code, entry.score as u16, entry.evaluation as u16, tail];
        let data = fields.into_iter().rev().fold(0, |data, field| data << 16 | u64::from(field));
        let Slot([first, second]) = self.slot(key);
        first.store(data, Relaxed);
        second.store(key ^ data, Relaxed);
    }

    fn slot(&self, key: u64) -> &Slot {
        &self.slots[((u128::from(key) * self.slots.len() as u128) >> 64) as usize]
    }

    fn read(&self, key: u64) -> (u64, Entry, u8) {
        let [data, check] = self.slot(key).0.each_ref().map(|word| word.load(Relaxed));
        let [.., depth, flags] = data.to_le_bytes();
        let bound =
            [Bound::AtMost, Bound::AtLeast, Bound::Exact, Bound::Exact][usize::from(flags & 3)];
        let score = (data >> 16) as i16;
        let evaluation = (data >> 32) as i16;
        (check ^ data, Entry { code: data as u16, score, evaluation, depth, bound }, flags >> 2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deep_entry_outlasts_shallow_ones_but_not_its_search() {
        let mut table = Table::new(1).unwrap();
        let deep =
            Entry { code: 7, score: -29_990, evaluation: -5, depth: 9, bound: Bound::AtLeast };
        let shallow = Entry { code: 0, depth: 1, ..deep };
        table.put(42, deep);
        table.put(43, shallow);
        assert_eq!((table.get(42), table.get(43)), (Some(deep), None));
        table.new_search();
        table.put(42, shallow);
        assert_eq!(table.get(42), Some(Entry { code: 7, ..shallow }));
    }
}
