//! Finds the caches and shaders under the paths of a call.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use reglaze::frontend::maxwell::header::Header;
use reglaze_cli::cache::{ryujinx, yuzu};
use reglaze_cli::input::{self, DumpName};
use walkdir::WalkDir;

use crate::failure::{Failure, Result};

/// A file to check.
pub struct Found {
    pub path: PathBuf,
    /// What its output is called: a relative path that no other file has.
    pub name: PathBuf,
}

#[derive(Default)]
pub struct Inputs {
    pub caches: Vec<Found>,
    pub shaders: Vec<Found>,
    /// The number of dumps that lack the program header that their translation needs.
    pub skipped: usize,
    seen: HashSet<PathBuf>,
    /// In lower case, as some file systems take them.
    names: HashSet<String>,
}

enum Kind {
    Cache,
    Shader,
    Headerless,
    Other,
}

/// In a folder, only files of known kinds count. A file that the call names is tried whatever it is.
pub fn search(paths: &[PathBuf]) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    for root in paths {
        let mut any = false;
        for entry in WalkDir::new(root).sort_by_file_name() {
            let entry = entry.map_err(|error| {
                let path = error.path().unwrap_or(root).to_owned();
                Failure::file(&path, error.io_error().map_or(error.to_string(), ToString::to_string))
            })?;
            if entry.depth() == 0 && !entry.path().is_dir() {
                inputs.add_named(root)?;
                any = true;
            } else if entry.path().is_file() {
                any |= inputs.add_from_folder(entry.path(), root)?;
            }
        }
        if !any {
            return Err(Failure::file(root, "the folder has no shader and no shader cache"));
        }
    }
    Ok(inputs)
}

impl Inputs {
    fn add_named(&mut self, path: &Path) -> Result {
        let path = &ryujinx::table_of_contents(path).unwrap_or(path.to_owned());
        let kind = match kind(path)? {
            Kind::Cache => Kind::Cache,
            _ => Kind::Shader,
        };
        self.add(kind, path, path.parent().unwrap_or(path))
    }

    /// Returns whether the file is of a known kind.
    fn add_from_folder(&mut self, path: &Path, root: &Path) -> Result<bool> {
        let kind = if has_extension(path, ["bin", "dksh", "ash", "toc"]) { kind(path)? } else { Kind::Other };
        let known = !matches!(kind, Kind::Other);
        self.add(kind, path, root).map(|()| known)
    }

    fn add(&mut self, kind: Kind, path: &Path, root: &Path) -> Result {
        // A pipe has no canonical path.
        if matches!(kind, Kind::Other) || !self.seen.insert(path.canonicalize().unwrap_or(path.to_owned())) {
            return Ok(());
        }
        let stem = path.strip_prefix(root).unwrap_or(path).with_extension("");
        let mut name = stem.clone().into_os_string();
        for copy in 2.. {
            if self.names.insert(name.to_string_lossy().to_lowercase()) {
                break;
            }
            name = stem.clone().into_os_string();
            name.push(format!("-{copy}"));
        }
        let found = Found { path: path.to_owned(), name: name.into() };
        match kind {
            Kind::Cache => self.caches.push(found),
            Kind::Shader => self.shaders.push(found),
            Kind::Headerless | Kind::Other => self.skipped += 1,
        }
        Ok(())
    }
}

fn kind(path: &Path) -> Result<Kind> {
    if !path.is_file() {
        return Ok(Kind::Other);
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(Header::SIZE as u64).read_to_end(&mut start));
    read.map_err(|error| Failure::file(path, error))?;

    // A cache is known by its name too, so that one with a damaged header is reported.
    let is_named = |name| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    if start.starts_with(yuzu::MAGIC)
        || yuzu::FILE_NAMES.into_iter().chain([ryujinx::GUEST.toc]).any(is_named)
    {
        return Ok(Kind::Cache);
    }
    Ok(match DumpName::of(path) {
        DumpName::Whole => Kind::Shader,
        DumpName::Copy => Kind::Other,
        DumpName::Headerless => Kind::Headerless,
        DumpName::Unknown if has_extension(path, ["dksh"]) || input::header_stage(&start).is_some() => {
            Kind::Shader
        }
        DumpName::Unknown => Kind::Other,
    })
}

fn has_extension<const N: usize>(path: &Path, extensions: [&str; N]) -> bool {
    let own = path.extension().unwrap_or(OsStr::new(""));
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}
