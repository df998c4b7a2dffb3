//! The IR: its builder, text form, verifier and interpreter.

mod builder;
mod interpreter;
mod text;
mod verifier;

use reglaze::ir::Program;

fn parse(text: &str) -> Program {
    text.parse().unwrap_or_else(|error| panic!("{error} in\n{text}"))
}
