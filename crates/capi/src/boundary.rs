//! The compiler, and what every call on it does: it checks pointers, turns errors into codes, and stops panics.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};

use reglaze::{Compiler, Error};

/// Translates and emits shaders. It holds memory to work in and the last error, so keep one for each thread.
#[derive(Debug, Default)]
pub struct ReglazeCompiler {
    compiler: Compiler,
    message: Option<CString>,
}

/// How a call ended. `reglaze_error_message` says more.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ReglazeStatus {
    /// It succeeded.
    Ok = 0,
    /// A required pointer is null, or a number is none of its type's constants.
    InvalidArgument = 1,
    /// The guest's bytes are no program.
    InvalidShader = 2,
    /// The program does something that has no meaning on a host.
    Unsupported = 3,
    /// The guest state had no answer to a question that has no safe default.
    MissingGuestState = 4,
    /// A recording is damaged, is of another version, or lacks an answer. Drop it.
    InvalidRecording = 5,
    /// The shader needs something that the host lacks.
    HostLacks = 6,
    /// The host description or pipeline state contradicts itself or the shaders.
    InvalidState = 7,
    /// The shader is past a stated limit.
    Limit = 8,
    /// reglaze has a bug. The compiler can still be used.
    Internal = 9,
}

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Failure {
    pub status: ReglazeStatus,
    pub message: String,
}

impl Failure {
    #[cold]
    pub fn argument(message: String) -> Self {
        Self { status: ReglazeStatus::InvalidArgument, message }
    }

    pub fn internal(cause: &str) -> Self {
        Self { status: ReglazeStatus::Internal, message: format!("internal error: {cause}") }
    }

    fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref().copied().or(payload.downcast_ref().map(String::as_str));
        Self::internal(text.unwrap_or("unknown"))
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        let status = match error {
            Error::InvalidHeader(_) | Error::CodeEnds { .. } | Error::InvalidInstruction { .. } => {
                ReglazeStatus::InvalidShader
            }
            Error::MissingGuestState { .. } => ReglazeStatus::MissingGuestState,
            Error::NotRecorded(_) => ReglazeStatus::InvalidRecording,
            Error::HostLacks(_) | Error::Spirv(_) | Error::Dxil(_) => ReglazeStatus::HostLacks,
            Error::InvalidState(_) => ReglazeStatus::InvalidState,
            Error::Limit(_) => ReglazeStatus::Limit,
            Error::Build(_) | Error::InvalidProgram(_) => ReglazeStatus::Internal,
            _ => ReglazeStatus::Unsupported,
        };
        Self { status, message: error.to_string() }
    }
}

/// Makes a compiler.
#[unsafe(no_mangle)]
pub extern "C" fn reglaze_compiler_new() -> Box<ReglazeCompiler> {
    Box::default()
}

/// Frees a compiler. What it has made stays valid.
#[unsafe(no_mangle)]
pub extern "C" fn reglaze_compiler_free(compiler: Option<Box<ReglazeCompiler>>) {
    drop(compiler);
}

/// Why the compiler's last call failed, or "" if it succeeded. The text lives until its next call.
#[unsafe(no_mangle)]
pub extern "C" fn reglaze_error_message(compiler: Option<&ReglazeCompiler>) -> *const c_char {
    compiler.map_or(c"`compiler` is null", |compiler| compiler.message.as_deref().unwrap_or(c"")).as_ptr()
}

/// Runs the body of a call, and leaves its message in the compiler.
pub fn call(
    compiler: Option<&mut ReglazeCompiler>,
    body: impl FnOnce(&mut Compiler) -> Result,
) -> ReglazeStatus {
    let Some(ReglazeCompiler { compiler, message }) = compiler else { return ReglazeStatus::InvalidArgument };
    let result = panic::catch_unwind(AssertUnwindSafe(|| body(compiler))).unwrap_or_else(|payload| {
        *compiler = Compiler::new();
        Err(Failure::of_panic(&*payload))
    });
    *message =
        result.as_ref().err().and_then(|failure| CString::new(failure.message.replace('\0', " ")).ok());
    result.map_or_else(|failure| failure.status, |()| ReglazeStatus::Ok)
}

#[inline]
pub fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Failure::argument(format!("`{name}` is null")))
}

/// The array at `pointer`, which may be null if it is empty.
///
/// # Safety
///
/// `pointer` is null, or points to `length` values that outlive `'a`.
#[inline]
pub unsafe fn array<'a, T>(pointer: *const T, length: usize, name: &str) -> Result<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    required((!pointer.is_null()).then_some(()), name)?;
    if length > isize::MAX.cast_unsigned() / size_of::<T>() {
        return Err(Failure::argument(format!("`{name}` can't have {length} elements")));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(pointer, length) })
}

/// Where a call leaves a new object. It is null until then, so that a failed call leaves nothing to free.
pub struct Output<'a, T>(Option<&'a mut *mut T>);

impl<'a, T> Output<'a, T> {
    /// # Safety
    ///
    /// `place` is null, or can be written for `'a`.
    pub unsafe fn new(place: *mut *mut T) -> Self {
        // SAFETY: the caller's promise. The write comes first, as the place may be uninitialized.
        Self((!place.is_null()).then(|| unsafe {
            place.write(std::ptr::null_mut());
            &mut *place
        }))
    }

    pub fn required(self, name: &str) -> Result<&'a mut *mut T> {
        required(self.0, name)
    }

    /// Runs a [`call`] whose one result goes here. `name` is that of the argument.
    pub fn fill(
        self,
        name: &str,
        compiler: Option<&mut ReglazeCompiler>,
        body: impl FnOnce(&mut Compiler) -> Result<*mut T>,
    ) -> ReglazeStatus {
        call(compiler, |compiler| {
            let place = self.required(name)?;
            *place = body(compiler)?;
            Ok(())
        })
    }
}

/// Hands `value` to the caller, who gives it back to be freed.
pub fn give<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}
