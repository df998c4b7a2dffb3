//! A short memory of how values were made, for recognizing sequences of instructions.

/// The latest `N` entries. Compilers interleave sequences, but keep each one short.
pub(super) struct Recent<T, const N: usize> {
    ring: [T; N],
    count: usize,
}

impl<T: Copy + Default, const N: usize> Default for Recent<T, N> {
    fn default() -> Self {
        Self { ring: [T::default(); N], count: 0 }
    }
}

impl<T, const N: usize> Recent<T, N> {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn remember(&mut self, entry: T) {
        self.ring[self.count % N] = entry;
        self.count += 1;
    }

    /// The entries, latest first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        (self.count.saturating_sub(N)..self.count).rev().map(|position| &self.ring[position % N])
    }
}
