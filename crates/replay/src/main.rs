//! Replays recorded draws through reglaze.

fn main() {}
