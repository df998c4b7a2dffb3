//! The `reglaze-replay` program.

fn main() {}
