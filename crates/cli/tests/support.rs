//! Runs the command in a folder of its own, and makes small programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use reglaze::frontend::maxwell::header::Header;
use reglaze::frontend::maxwell::isa::assemble;
use reglaze::ir::Stage;
use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The files under `name`, in order.
    pub fn list(&self, name: &str) -> Vec<String> {
        let root = self.path(name);
        let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        files
            .map(|file| file.path().strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/"))
            .collect()
    }

    /// Runs `reglaze` with arguments that spaces separate.
    pub fn run(&self, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reglaze"));
        let output = command.args(arguments.split(' ')).current_dir(self.0.path()).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Run { status: output.status.code().unwrap(), stdout: output.stdout, stderr }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!((self.status, self.stderr.as_str()), (0, ""), "{}", String::from_utf8_lossy(&self.stdout));
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, message: &str) {
        assert!(self.status == status && self.stderr.contains(message), "{}: {}", self.status, self.stderr);
    }

    pub fn text(self) -> String {
        String::from_utf8(self.stdout).unwrap()
    }

    pub fn json(self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }
}

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/shaders")
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(fixtures().join(format!("{name}.dksh"))).unwrap()
}

/// A program as the guest has it: a header, unless it is a compute program, and then the code.
pub fn program(stage: Stage, assembly: &str) -> Vec<u8> {
    let header = match stage {
        Stage::Compute => return assemble(assembly).unwrap(),
        Stage::Fragment => Header::new(stage).with_color_mask(0xf),
        _ => Header::new(stage).with_outputs(0x70, 8),
    };
    [&header.to_bytes()[..], &assemble(assembly).unwrap()].concat()
}

pub fn vertex() -> Vec<u8> {
    program(Stage::Vertex, "MOV R0, c[0x3][0x10]; AST a[0x70], R0; AST a[0x80], R0; EXIT")
}

/// It samples the texture whose handle is word 8 of the handle slot.
pub fn fragment() -> Vec<u8> {
    program(Stage::Fragment, "TEX R0, R0, 0x8, 2D, 0xf; EXIT")
}

pub fn compute() -> Vec<u8> {
    program(Stage::Compute, "MOV R0, c[0x0][0x310]; MOV R1, c[0x0][0x314]; STG.E [R0], RZ; EXIT")
}

/// A compute program whose first instruction is none.
pub fn invalid() -> Vec<u8> {
    let mut code = compute();
    code[8..16].fill(0xff);
    code
}

pub fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// `size` zeros, with these bytes at these offsets.
pub fn image(size: usize, fields: &[(usize, &[u8])]) -> Vec<u8> {
    let mut image = vec![0; size];
    for &(offset, bytes) in fields {
        image[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    image
}
