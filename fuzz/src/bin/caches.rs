//! yuzu's cache, or the four files of Ryujinx's with a separator between them.

#![no_main]

use std::io::Cursor;

use reglaze::Compiler;
use reglaze_cli::cache::Cache;
use reglaze_cli::cache::ryujinx::{Files, RyujinxCache};
use reglaze_cli::cache::yuzu::YuzuCache;

const SEPARATOR: &[u8] = b"NEXT";

fn compile(cache: impl Cache) {
    let mut compiler = Compiler::new();
    // The entries of a table may all name the same data, which would only slow the search.
    for pipeline in (0..cache.entries().min(8)).filter_map(|entry| cache.load(entry).ok()) {
        for guest in &pipeline.programs {
            let shader = compiler.translate(guest.role.stage(), &mut guest.state());
            reglaze_fuzz::compile(&mut compiler, shader, &pipeline.state);
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    YuzuCache::new(Cursor::new(bytes)).into_iter().for_each(compile);

    let mut rest = bytes;
    let mut file = || {
        let end = rest.windows(SEPARATOR.len()).position(|window| window == SEPARATOR).unwrap_or(rest.len());
        let file = rest[..end].to_vec();
        rest = rest.get(end + SEPARATOR.len()..).unwrap_or_default();
        file
    };
    let [guest, shared] = [(); 2].map(|()| Files { toc: file(), data: file() });
    let shared = Some(shared).filter(|files| !files.toc.is_empty());
    RyujinxCache::new(guest, shared).into_iter().for_each(compile);
});
