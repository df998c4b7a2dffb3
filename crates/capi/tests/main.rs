//! Installs the C API, and builds and runs programs against the installed files in each way that a user can.

#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use reglaze::frontend::maxwell::module::Module;
use reglaze::{Compiler, Error, Host, PipelineState, SequentialBindings};
use reglaze_testkit::fixtures::{FIXTURES, Fixture};
use reglaze_testkit::guest::Guest;

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
const WARNINGS: &str = "-Wall -Wextra -Wpedantic -Werror";

/// Runs a line of shell in `folder`, with `$SOURCE` for this crate, and returns what it prints.
#[track_caller]
fn shell(folder: &Path, line: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", line]).current_dir(folder).env("SOURCE", SOURCE).env("CARGO", env!("CARGO"));
    command.env("CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("capi"));
    // Cargo's own folders must not stand in for the installed library.
    command.env_remove("LD_LIBRARY_PATH").env("PKG_CONFIG_PATH", folder.join("prefix/lib/pkgconfig"));
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{line}\n{stdout}{stderr}");
    stdout
}

/// Runs a build of the example on the fixtures, which must give the bytes and errors that the Rust API gives.
fn check_example(folder: &Path, program: &str, preset: &str, extension: &str) {
    let fixtures = r#""$SOURCE"/../../tests/fixtures/shaders/*.dksh"#;
    let printed =
        shell(folder, &format!("rm -rf out; mkdir out; {program} {preset} out {fixtures} 2>&1 || true"));
    assert!(printed.contains("bytes of constant buffer") && printed.contains("whose handle is at c[0]"));

    let (host, mut compiler) = (Host::preset(preset).unwrap(), Compiler::new());
    for Fixture { name, file, guest } in FIXTURES.iter() {
        // The example knows only what the module holds, and one kernel's jump table is not in it.
        let module = Module::parse(file).unwrap();
        let guest = Guest { constants: module.constants.to_vec(), ..guest.clone() };
        let mut state = PipelineState::default();
        (state.tessellation, state.early_depth) =
            (module.tessellation.unwrap_or_default(), module.early_tests);
        let shader = match guest.translate(&mut compiler) {
            Err(error @ Error::MissingGuestState { .. }) => {
                assert!(printed.contains(&format!("{name}: {error}")), "{printed}");
                continue;
            }
            result => result.unwrap(),
        };
        let expected = compiler.emit(&shader, &host, &state, &mut SequentialBindings::default()).unwrap();
        let output = folder.join("out").join(name).with_extension(extension);
        assert!(fs::read(output).unwrap() == expected.to_bytes(), "{program}: {name}");
    }
}

#[test]
fn programs_build_and_run_against_the_installed_files() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let options = r#"-DREGLAZE_PROFILE=dev -DREGLAZE_CARGO="$CARGO" -DREGLAZE_TARGET_DIR="$CACHE""#;
    shell(folder, &format!(r#"cmake -S "$SOURCE" -B build {options} -DCMAKE_INSTALL_LIBDIR=lib"#));
    shell(folder, "cmake --build build; cmake --install build --prefix first; mv first prefix; rm -r build");

    let flags = format!(r#"-DCMAKE_CXX_FLAGS="{WARNINGS}""#);
    shell(
        folder,
        &format!(r#"cmake -S "$SOURCE/examples" -B example -DCMAKE_PREFIX_PATH="$PWD/prefix" {flags}"#),
    );
    shell(folder, "cmake --build example");
    check_example(folder, "example/compile_static", "desktop", "spv");
    check_example(folder, "example/compile_shared", "d3d12", "dxil");

    let compile = format!(r#"cc -std=c99 {WARNINGS} "$SOURCE/tests/misuse.c""#);
    shell(
        folder,
        &format!(r#"{compile} $(pkg-config --cflags --libs reglaze) -Wl,-rpath,"$PWD/prefix/lib"; ./a.out"#),
    );
    let snippet = r#"sed -n '/^```c$/,/^```$/ { /```/!p; }' "$SOURCE/../../docs/c-api.md" >manual.c"#;
    shell(folder, &format!("{snippet}; cc -c -std=c99 {WARNINGS} $(pkg-config --cflags reglaze) manual.c"));
    shell(folder, "find prefix/lib -name 'libreglaze_c*' ! -name '*.a' -delete");
    shell(folder, &format!("{compile} $(pkg-config --static --cflags --libs reglaze); ./a.out"));

    // With nothing installed, as a part of another CMake project.
    let project = r#"cmake_minimum_required(VERSION 3.20)
        project(emulator C)
        add_subdirectory("$ENV{SOURCE}" reglaze)
        foreach(linkage static shared)
          add_executable(${linkage} "$ENV{SOURCE}/tests/misuse.c")
          target_link_libraries(${linkage} reglaze::${linkage})
        endforeach()"#;
    fs::write(folder.join("CMakeLists.txt"), project).unwrap();
    shell(
        folder,
        &format!(
            "rm -r prefix; cmake -B parent {options}; cmake --build parent; parent/static; parent/shared"
        ),
    );
}
