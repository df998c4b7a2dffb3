//! Recorded guest state, as bytes for the caller's shader cache.

use std::sync::OnceLock;

use reglaze::{Recording, Stage};

use crate::boundary::{Failure, Output, ReglazeCompiler, ReglazeStatus, array, call, give, required};
use crate::compiler::ReglazeShader;
use crate::guest::{Guest, ReglazeGuest};
use crate::numbers::{Numbered, ReglazeStage};

/// One program's code, and every answer that its translation got.
#[derive(Debug)]
pub struct ReglazeRecording {
    recording: Recording,
    bytes: OnceLock<Vec<u8>>,
}

impl From<Recording> for ReglazeRecording {
    fn from(recording: Recording) -> Self {
        Self { recording, bytes: OnceLock::new() }
    }
}

/// Translates as `reglaze_translate` does, and also gives what was asked of `guest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_record(
    compiler: Option<&mut ReglazeCompiler>,
    stage: ReglazeStage,
    guest: Option<&ReglazeGuest>,
    shader: *mut *mut ReglazeShader,
    recording: *mut *mut ReglazeRecording,
) -> ReglazeStatus {
    let (shader, recording) = unsafe { (Output::new(shader), Output::new(recording)) };
    call(compiler, |compiler| {
        let (shader, recording) = (shader.required("shader")?, recording.required("recording")?);
        let stage = Stage::from_number(stage)?;
        let result = unsafe { Guest::with(guest, |guest| Ok(compiler.record(stage, guest)?)) }?;
        (*shader, *recording) = (give(ReglazeShader(result.0)), give(result.1.into()));
        Ok(())
    })
}

/// Translates a recorded program again, with no game running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_replay(
    compiler: Option<&mut ReglazeCompiler>,
    recording: Option<&ReglazeRecording>,
    shader: *mut *mut ReglazeShader,
) -> ReglazeStatus {
    unsafe { Output::new(shader) }.fill("shader", compiler, |compiler| {
        Ok(give(ReglazeShader(compiler.replay(&required(recording, "recording")?.recording)?)))
    })
}

/// Whether `guest` gives the recorded answers, and with `compare_code` has the recorded code too.
/// It allocates nothing, and is false for an invalid argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_recording_holds(
    recording: Option<&ReglazeRecording>,
    guest: Option<&ReglazeGuest>,
    compare_code: bool,
) -> bool {
    let Some(ReglazeRecording { recording, .. }) = recording else { return false };
    let holds = |guest: &mut Guest| {
        Ok(if compare_code { recording.holds_for(guest) } else { recording.answers().hold_for(guest) })
    };
    unsafe { Guest::with(guest, holds) }.unwrap_or(false)
}

/// The recording as `*size` bytes, which live as long as it does. They have a version, but no checksum.
#[unsafe(no_mangle)]
pub extern "C" fn reglaze_recording_bytes(
    recording: Option<&ReglazeRecording>,
    size: Option<&mut std::mem::MaybeUninit<usize>>,
) -> *const u8 {
    let bytes = recording.map(|ReglazeRecording { recording, bytes }| {
        bytes.get_or_init(|| postcard::to_stdvec(recording).unwrap_or_default())
    });
    if let Some(size) = size {
        size.write(bytes.map_or(0, Vec::len));
    }
    bytes.map_or(std::ptr::null(), Vec::as_ptr)
}

/// Reads what `reglaze_recording_bytes` gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn reglaze_recording_parse(
    compiler: Option<&mut ReglazeCompiler>,
    bytes: *const u8,
    size: usize,
    recording: *mut *mut ReglazeRecording,
) -> ReglazeStatus {
    unsafe { Output::new(recording) }.fill("recording", compiler, |_| {
        let recording = parse(unsafe { array(bytes, size, "bytes") }?)
            .map_err(|message| Failure { status: ReglazeStatus::InvalidRecording, message })?;
        Ok(give(recording.into()))
    })
}

fn parse(bytes: &[u8]) -> Result<Recording, String> {
    match (postcard::take_from_bytes(bytes), postcard::from_bytes::<u32>(bytes)) {
        (Ok((recording, [])), _) => Ok(recording),
        (_, Ok(version)) if version != Recording::VERSION => {
            Err(format!("the recording has version {version}, and only {} is read", Recording::VERSION))
        }
        _ => Err("the recording is damaged".to_owned()),
    }
}

/// Frees a recording.
#[unsafe(no_mangle)]
pub extern "C" fn reglaze_recording_free(recording: Option<Box<ReglazeRecording>>) {
    drop(recording);
}
