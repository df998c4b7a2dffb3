//! Puts binary files together.

/// The words in little-endian order.
pub fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// `size` zeros, with these bytes at these offsets.
pub fn image(size: usize, fields: &[(usize, &[u8])]) -> Vec<u8> {
    let mut image = vec![0; size];
    for &(offset, bytes) in fields {
        image[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    image
}
