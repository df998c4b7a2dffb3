//! The text form of a [`Program`](super::Program), which `Display` writes and `FromStr` reads.
//!
//! ```
//! use reglaze::ir::Program;
//!
//! let text = "\
//! stage fragment
//!
//! %3: f32 = load_attribute [generic0.x]
//! %4: bool = fcompare [less] %3, 0.5
//! if %4
//!     demote
//! end_if
//! store_color [0] 1.0
//! return
//! ";
//! let program: Program = text.parse()?;
//! assert_eq!(program.to_string(), text);
//! # Ok::<(), reglaze::ir::ParseError>(())
//! ```

mod cursor;
mod declaration;
mod parse;
mod print;
mod syntax;

/// Text that is not a valid program.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct ParseError {
    /// The line, counted from 1.
    pub line: usize,
    /// The character in the line, counted from 1.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

type Result<T> = std::result::Result<T, ParseError>;
