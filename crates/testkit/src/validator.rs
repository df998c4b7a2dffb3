//! Khronos's and Microsoft's validators, which `scripts/install-tools` provides.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use hassle_rs::{Dxc, Dxil};
use reglaze::{Capabilities, Host, Module, Target};

use crate::spirv_tools;

const MISSING: &str = "run the tests through scripts/test, which installs the validators";

/// Has the target's validator judge `module`, and gives its message if it refuses.
pub fn validate(module: &Module, host: &Host) -> Result<(), String> {
    let Target::Spirv { minor } = host.target else { return validate_dxil(&module.to_bytes()) };
    let oldest_vulkan = match minor {
        ..=3 => "vulkan1.1",
        4 => "vulkan1.1spv1.4",
        5 => "vulkan1.2",
        _ => "vulkan1.3",
    };
    let has_standard_layout = host.has(Capabilities::STANDARD_UNIFORM_LAYOUT);
    if spirv_tools::accepts(&module.words, oldest_vulkan, has_standard_layout) {
        return Ok(());
    }
    // The command has the last word, and the better message.
    let mut arguments = vec!["--target-env", oldest_vulkan];
    arguments.extend(has_standard_layout.then_some("--uniform-buffer-standard-layout"));
    run("spirv-val", &arguments, &module.to_bytes()).map(drop)
}

/// The module in SPIR-V's assembly language, with numbers for names.
pub fn disassemble_spirv(module: &Module) -> String {
    run("spirv-dis", &["--raw-id", "--no-header", "--no-indent"], &module.to_bytes()).expect("a module")
}

fn run(tool: &str, arguments: &[&str], input: &[u8]) -> Result<String, String> {
    let mut command = Command::new(tool);
    command.args(arguments).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect(MISSING);
    child.stdin.take().expect("a pipe").write_all(input).expect("the tool reads all its input");
    let output = child.wait_with_output().expect("the tool's output");
    let [printed, errors] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    if output.status.success() { Ok(printed) } else { Err(errors + &printed) }
}

/// Validates a container and its digest. Microsoft's validator ignores the digest, so hassle-rs computes it again.
pub fn validate_dxil(container: &[u8]) -> Result<(), String> {
    validate_unsigned_dxil(container)?;
    let mut signed = container.to_vec();
    let is_signed = hassle_rs::fake_sign_dxil_in_place(&mut signed) && signed == container;
    if is_signed { Ok(()) } else { Err("the container's digest is wrong".into()) }
}

/// Validates a container whatever its digest.
pub fn validate_unsigned_dxil(container: &[u8]) -> Result<(), String> {
    let (dxc, dxil) = &*dxcompiler();
    let library = dxc.create_library().expect("a library");
    // The validator may write to what it is given.
    let copy = container.to_vec();
    let blob = library.create_blob_with_encoding(&copy).expect("a blob");
    match dxil.create_validator().expect("a validator").validate(blob.into()) {
        Ok(_) => Ok(()),
        Err((result, _)) => {
            let message = result.get_error_buffer().expect("a message");
            Err(library.get_blob_as_string(&message.into()).expect("a message in UTF-8"))
        }
    }
}

/// A container in LLVM's assembly language, with Microsoft's comments.
pub fn disassemble_dxil(container: &[u8]) -> String {
    let (dxc, _) = &*dxcompiler();
    let library = dxc.create_library().expect("a library");
    let blob = library.create_blob_with_encoding(container).expect("a blob");
    let text = dxc.create_compiler().expect("a compiler").disassemble(&blob.into()).expect("a container");
    library.get_blob_as_string(&text.into()).expect("text in UTF-8")
}

/// Loading takes far longer than validating, and the library must not be unloaded while a thread is in it.
fn dxcompiler() -> MutexGuard<'static, (Dxc, Dxil)> {
    static LIBRARY: LazyLock<Mutex<(Dxc, Dxil)>> = LazyLock::new(|| {
        let path = || Some(std::env::var_os("DXCOMPILER_LIB").expect(MISSING).into());
        Mutex::new((Dxc::new(path()).expect(MISSING), Dxil::new(path()).expect(MISSING)))
    });
    LIBRARY.lock().unwrap_or_else(PoisonError::into_inner)
}
