//! Runs the command in a folder of its own, and makes small programs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use reglaze_testkit::guest::Guest;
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

pub fn vertex() -> Vec<u8> {
    Guest::vertex("MOV R0, c[0x3][0x10]; AST a[0x70], R0; AST a[0x80], R0; EXIT").code
}

/// It samples the texture whose handle is word 8 of the handle slot.
pub fn fragment() -> Vec<u8> {
    Guest::fragment("TEX R0, R0, 0x8, 2D, 0xf; EXIT").code
}

pub fn compute() -> Vec<u8> {
    Guest::kernel("MOV R0, c[0x0][0x310]; MOV R1, c[0x0][0x314]; STG.E [R0], RZ; EXIT").code
}

/// A compute program whose first instruction is none.
pub fn invalid() -> Vec<u8> {
    let mut code = compute();
    code[8..16].fill(0xff);
    code
}
