//! What goes wrong, and the exit status that it leads to.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

const REFUSED: u8 = 1;
const WRONG_CALL: u8 = 2;

/// One or more errors.
#[derive(Debug)]
pub struct Failure {
    status: u8,
    messages: Vec<String>,
}

impl Failure {
    /// A failure whose reasons are in the command's output.
    pub const REPORTED: Self = Self { status: REFUSED, messages: Vec::new() };

    /// The contents of the file at `path` can't be compiled.
    pub fn refused(path: &Path, cause: impl Display) -> Self {
        Self { status: REFUSED, messages: vec![format!("{}: {cause}", path.display())] }
    }

    pub fn wrong_call(cause: impl Display) -> Self {
        Self { status: WRONG_CALL, messages: vec![cause.to_string()] }
    }

    /// A file that the call names can't be read or written.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::wrong_call(format_args!("{}: {cause}", path.display()))
    }

    /// Runs every step, and fails with all that failed.
    pub fn gather(steps: impl Iterator<Item = Result>) -> Result {
        let merged = steps.filter_map(Result::err).reduce(|mut all, next| {
            all.status = all.status.max(next.status);
            all.messages.extend(next.messages);
            all
        });
        merged.map_or(Ok(()), Err)
    }

    pub fn report(self) -> ExitCode {
        for message in self.messages {
            // With standard error gone, the status is all that can be said.
            let _ = writeln!(io::stderr(), "error: {message}");
        }
        self.status.into()
    }
}

/// Writes to standard output. A reader that stops early, such as `head`, is no error.
pub fn print(output: impl AsRef<[u8]>) -> Result {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(output.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::wrong_call(format_args!("standard output: {error}")))
        }
        _ => Ok(()),
    }
}
