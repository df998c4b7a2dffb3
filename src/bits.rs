//! Masks as sets of small numbers.

/// The positions of the set bits of `mask`, lowest first.
#[inline]
pub fn ones(mask: impl Into<u64>) -> impl Iterator<Item = u8> {
    let mut rest = mask.into();
    std::iter::from_fn(move || {
        let position = (rest != 0).then(|| rest.trailing_zeros() as u8)?;
        rest &= rest - 1;
        Some(position)
    })
}
