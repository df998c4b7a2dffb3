//! The real shaders in `tests/fixtures`.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use reglaze::frontend::maxwell::module::Module;

use crate::guest::Guest;

/// One shader.
#[derive(Debug)]
pub struct Fixture {
    /// Its file's name.
    pub name: String,
    /// The deko3d module.
    pub file: Vec<u8>,
    /// Its program.
    pub guest: Guest,
}

/// Every fixture, smallest first.
pub static FIXTURES: LazyLock<Vec<Fixture>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/shaders");
    let paths = fs::read_dir(folder).expect("the fixtures").map(|entry| entry.expect("a fixture").path());
    let mut fixtures: Vec<_> =
        paths.filter(|path| path.extension() == Some("dksh".as_ref())).map(|path| read(&path)).collect();
    fixtures.sort_by_key(|fixture| (fixture.guest.code.len(), fixture.name.clone()));
    fixtures
});

/// The fixture in the file `NAME.dksh`.
pub fn fixture(name: &str) -> &'static Fixture {
    let fixture = FIXTURES.iter().find(|fixture| fixture.name.strip_suffix(".dksh") == Some(name));
    fixture.unwrap_or_else(|| panic!("there is no fixture {name}"))
}

fn read(path: &Path) -> Fixture {
    let file = fs::read(path).expect("a fixture");
    let module = Module::parse(&file).expect("a module");
    let guest = Guest {
        constants: branch_tables(path).unwrap_or_else(|| module.constants.to_vec()),
        launch: module.launch.unwrap_or_default(),
        ..Guest::new(module.stage, module.code.to_vec())
    };
    Fixture { name: path.file_name().unwrap_or_default().to_string_lossy().into(), file, guest }
}

/// NVIDIA's compiler keeps a kernel's branch tables in slot 2, which the kernel's case fills.
fn branch_tables(shader: &Path) -> Option<Vec<u8>> {
    let name = shader.file_name()?.to_str()?.strip_suffix(".comp.dksh")?.replacen('-', "/", 1);
    let case = fs::read_to_string(shader.parent()?.join(format!("../cases/cuda/{name}.json"))).ok()?;
    let step = case.lines().find(|line| line.replace(' ', "").contains(r#""slot":2,"#))?;
    hex::decode(step.rsplit('"').nth(1)?).ok()
}
