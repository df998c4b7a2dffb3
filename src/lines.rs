//! Splits text into lines, however an editor has saved it.

/// The lines of `text`, which may start with a byte-order mark, and end them with LF, CR LF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'))
}
