//! The library behind `spirv-val`. Starting the command takes longer than validating a module.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::LazyLock;

use libloading::Library;

type Handle = *mut c_void;

#[repr(C)]
struct Binary {
    words: *const u32,
    count: usize,
}

/// The library that was installed with the command, if there is one.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    let path = std::env::var_os("PATH")?;
    let command =
        std::env::split_paths(&path).find_map(|folder| folder.join("spirv-val").canonicalize().ok())?;
    let file = command.parent()?.join(format!("../lib/{DLL_PREFIX}SPIRV-Tools-shared{DLL_SUFFIX}"));
    // SAFETY: loading SPIRV-Tools does nothing but set up its own tables.
    unsafe { Library::new(file) }.ok()
});

/// Whether the library is there and finds `words` valid.
pub fn accepts(words: &[u32], environment: &str, has_standard_layout: bool) -> bool {
    LIBRARY.as_ref().and_then(|library| validate(library, words, environment, has_standard_layout)) == Some(0)
}

fn validate(library: &Library, words: &[u32], environment: &str, has_standard_layout: bool) -> Option<c_int> {
    macro_rules! call {
        ($name:ident($($argument:expr => $ty:ty),*) $(-> $result:ty)?) => {
            library.get::<unsafe extern "C" fn($($ty),*) $(-> $result)?>(stringify!($name).as_bytes()).ok()?($($argument),*)
        };
    }
    let (name, binary) =
        (CString::new(environment).ok()?, Binary { words: words.as_ptr(), count: words.len() });
    let (mut code, mut diagnostic) = (0, std::ptr::null_mut());
    // SAFETY: the signatures are those of `libspirv.h`, and each handle is used only until it is destroyed.
    unsafe {
        call!(spvParseTargetEnv(name.as_ptr() => *const c_char, &mut code => *mut c_int) -> bool)
            .then_some(())?;
        let context = call!(spvContextCreate(code => c_int) -> Handle);
        let options = call!(spvValidatorOptionsCreate() -> Handle);
        call!(spvValidatorOptionsSetUniformBufferStandardLayout(options => Handle, has_standard_layout => bool));
        let result = call!(spvValidateWithOptions(
            context => Handle, options => Handle, &binary => *const Binary, &mut diagnostic => *mut Handle
        ) -> c_int);
        call!(spvDiagnosticDestroy(diagnostic => Handle));
        call!(spvValidatorOptionsDestroy(options => Handle));
        call!(spvContextDestroy(context => Handle));
        Some(result)
    }
}
