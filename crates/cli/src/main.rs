//! The `reglaze-cli` program.

fn main() {}
