//! A short memory of how values were made, for recognizing sequences of instructions.

use smallvec::SmallVec;

/// The latest `N` entries. Compilers interleave sequences, but keep each one short.
pub(super) struct Recent<T, const N: usize> {
    /// It never grows past `N`, and costs nothing until it is used.
    ring: SmallVec<[T; N]>,
    count: usize,
}

impl<T, const N: usize> Default for Recent<T, N> {
    fn default() -> Self {
        Self { ring: SmallVec::new(), count: 0 }
    }
}

impl<T, const N: usize> Recent<T, N> {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn remember(&mut self, entry: T) {
        match self.ring.get_mut(self.count % N) {
            Some(oldest) => *oldest = entry,
            None => self.ring.push(entry),
        }
        self.count += 1;
    }

    /// The entries, latest first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let ring = &self.ring[..];
        (self.count.saturating_sub(N)..self.count).rev().map(move |position| &ring[position % N])
    }
}
