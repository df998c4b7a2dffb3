//! The container's digest: MD5 (RFC 1321) with another ending.
//!
//! It is the largest single cost of emitting DXIL, and its time is that of one chain of dependent instructions. So the
//! block function is written here, with all that can be kept off that chain.

/// `floor(2^32 * |sin(step + 1)|)`.
#[rustfmt::skip]
static SINES: [u32; 64] = [
    0xd76a_a478, 0xe8c7_b756, 0x2420_70db, 0xc1bd_ceee, 0xf57c_0faf, 0x4787_c62a, 0xa830_4613, 0xfd46_9501,
    0x6980_98d8, 0x8b44_f7af, 0xffff_5bb1, 0x895c_d7be, 0x6b90_1122, 0xfd98_7193, 0xa679_438e, 0x49b4_0821,
    0xf61e_2562, 0xc040_b340, 0x265e_5a51, 0xe9b6_c7aa, 0xd62f_105d, 0x0244_1453, 0xd8a1_e681, 0xe7d3_fbc8,
    0x21e1_cde6, 0xc337_07d6, 0xf4d5_0d87, 0x455a_14ed, 0xa9e3_e905, 0xfcef_a3f8, 0x676f_02d9, 0x8d2a_4c8a,
    0xfffa_3942, 0x8771_f681, 0x6d9d_6122, 0xfde5_380c, 0xa4be_ea44, 0x4bde_cfa9, 0xf6bb_4b60, 0xbebf_bc70,
    0x289b_7ec6, 0xeaa1_27fa, 0xd4ef_3085, 0x0488_1d05, 0xd9d4_d039, 0xe6db_99e5, 0x1fa2_7cf8, 0xc4ac_5665,
    0xf429_2244, 0x432a_ff97, 0xab94_23a7, 0xfc93_a039, 0x655b_59c3, 0x8f0c_cc92, 0xffef_f47d, 0x8584_5dd1,
    0x6fa8_7e4f, 0xfe2c_e6e0, 0xa301_4314, 0x4e08_11a1, 0xf753_7e82, 0xbd3a_f235, 0x2ad7_d2bb, 0xeb86_d391,
];

/// The last block has the length at its start as well as its end.
pub fn digest(bytes: &[u8]) -> [u32; 4] {
    let (blocks, rest) = bytes.as_chunks();
    let mut ending = [[0; 64]; 2];
    let (first_block, rest_offset) = if rest.len() < 56 { (1, 64 + 4) } else { (0, 0) };
    let (flat, length) = (ending.as_flattened_mut(), bytes.len() as u32);
    flat[rest_offset..][..rest.len()].copy_from_slice(rest);
    flat[rest_offset + rest.len()] = 0x80;
    flat[64..68].copy_from_slice(&(length << 3).to_le_bytes());
    flat[124..].copy_from_slice(&(length << 1 | 1).to_le_bytes());
    let initial = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    compress(compress(initial, blocks), &ending[first_block..])
}

#[inline(never)]
fn compress(mut state: [u32; 4], blocks: &[[u8; 64]]) -> [u32; 4] {
    // The optimizer adds a constant that it can see last, which makes each step a cycle longer.
    let sines = std::hint::black_box(&SINES);
    for block in blocks {
        let mut mixed = state;
        macro_rules! steps {
            ($($step:literal)*) => { $(mixed = step::<$step>(mixed, block, sines);)* };
        }
        steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        steps!(16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
        steps!(32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47);
        steps!(48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63);
        state = std::array::from_fn(|word| state[word].wrapping_add(mixed[word]));
    }
    state
}

/// `b` is the word that the step before has just made, so each round uses it as late as it can.
#[inline(always)]
fn step<const STEP: usize>([a, b, c, d]: [u32; 4], block: &[u8; 64], sines: &[u32; 64]) -> [u32; 4] {
    let (word, rotations, early, late) = match STEP / 16 {
        0 => (STEP, [7, 12, 17, 22], 0, (c ^ d) & b ^ d),
        1 => (5 * STEP + 1, [5, 9, 14, 20], c & !d, b & d),
        2 => (3 * STEP + 5, [4, 11, 16, 23], 0, c ^ d ^ b),
        _ => (7 * STEP, [6, 10, 15, 21], 0, (b | !d) ^ c),
    };
    let word = u32::from_le_bytes(block.as_chunks().0[word % 16]);
    let sum = a.wrapping_add(word).wrapping_add(sines[STEP]).wrapping_add(early).wrapping_add(late);
    [d, sum.rotate_left(rotations[STEP % 4]).wrapping_add(b), b, c]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_of_the_last_block_matches_another_implementation() {
        for length in (32..200).step_by(4) {
            let mut container: Vec<u8> = (0..length).map(|index| (index * 37 + length) as u8).collect();
            container[..4].copy_from_slice(b"DXBC");
            container[24..28].copy_from_slice(&(length as u32).to_le_bytes());
            assert!(hassle_rs::fake_sign_dxil_in_place(&mut container));
            assert_eq!(
                digest(&container[20..]).map(u32::to_le_bytes).as_flattened(),
                &container[4..20],
                "{length}"
            );
        }
    }
}
