//! Writes the inputs that each fuzz target starts from, into a folder of the target's name in the given one.

use std::fs;
use std::path::PathBuf;

use reglaze::Compiler;
use reglaze::frontend::maxwell::isa::listing;
use reglaze_testkit::bytes::words;
use reglaze_testkit::fixtures::FIXTURES;
use reglaze_testkit::guest::Guest;
use reglaze_testkit::ir::{Extras, Sample};
use reglaze_testkit::{Choices, yuzu};

/// The four files of a Ryujinx cache with one kernel, which are not compressed.
fn ryujinx_cache(guest: &Guest) -> Vec<u8> {
    let table = |magic: &[u8], version, entry: &[u8]| [magic, &words([version]), &[0; 24], entry].concat();
    let launch = [b"COMS".as_slice(), &words([20, 32, 1, 1, 64, 64])].concat();
    [
        table(b"TOCG", 0x1_0001, &words([0, guest.code.len() as u32, guest.constants.len() as u32, 0])),
        [&guest.constants[..], &[0], &guest.code].concat(),
        table(b"TOCS", 0x1_0002, &[0; 8]),
        [&[0; 13][..], &[1], &launch, &[0; 16]].concat(),
    ]
    .join(b"NEXT".as_slice())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: fuzz_seeds FOLDER")?);
    let write = |target: &str, name: &str, bytes: &[u8]| {
        fs::create_dir_all(root.join(target)).and_then(|()| fs::write(root.join(target).join(name), bytes))
    };
    let mut compiler = Compiler::new();
    for fixture in FIXTURES.iter().filter(|fixture| fixture.file.len() < 8192) {
        let (name, guest) = (&fixture.name, &fixture.guest);
        write("module", name, &fixture.file)?;
        write("guest_code", name, &guest.code)?;
        write("caches", &format!("{name}.ryujinx"), &ryujinx_cache(guest))?;
        // yuzu numbers the stages in reglaze's order.
        let entry = yuzu::plain_entry(&[(guest.stage as u32, guest.code.clone())]);
        write("caches", &format!("{name}.yuzu"), &yuzu::file(11, &[entry]))?;
        for (part, lines) in
            Vec::from_iter(listing(&guest.code[guest.header_size()..]).lines()).chunks(6).enumerate()
        {
            write("assembly", &format!("{name}.{part}"), lines.join("\n").as_bytes())?;
        }
        let (_, recording) = compiler.record(guest.stage, &mut &*guest)?;
        write("recording", name, &postcard::to_allocvec(&recording).map_err(|error| error.to_string())?)?;
    }
    for seed in 0..100 {
        let shader =
            compiler.finish(&mut Sample::any(&mut Choices::seeded(seed, 200), Extras::any).build())?;
        write("ir_text", &seed.to_string(), shader.program().to_string().as_bytes())?;
    }
    Ok(())
}
