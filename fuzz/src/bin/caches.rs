//! yuzu's cache, or the four files of Ryujinx's with a separator between them.

#![no_main]

use std::io::Cursor;

use reglaze_cli::cache::Cache;
use reglaze_cli::cache::ryujinx::{Files, RyujinxCache};
use reglaze_cli::cache::yuzu::YuzuCache;

const SEPARATOR: &[u8] = b"NEXT";

/// Compiling the programs is left to the other targets, as it takes a hundred times as long.
fn load(cache: impl Cache) {
    // The entries of a table may all name the same data, which would only slow the search.
    (0..cache.entries().min(8)).for_each(|entry| drop(cache.load(entry)));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    YuzuCache::new(Cursor::new(bytes)).into_iter().for_each(load);

    let mut rest = bytes;
    let mut file = || {
        let end = rest.windows(SEPARATOR.len()).position(|window| window == SEPARATOR).unwrap_or(rest.len());
        let file = rest[..end].to_vec();
        rest = rest.get(end + SEPARATOR.len()..).unwrap_or_default();
        file
    };
    let [guest, shared] = [(); 2].map(|()| Files { toc: file(), data: file() });
    let shared = Some(shared).filter(|files| !files.toc.is_empty());
    RyujinxCache::new(guest, shared).into_iter().for_each(load);
});
