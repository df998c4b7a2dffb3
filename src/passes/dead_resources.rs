//! Removes the resources that only dead code named.

use crate::info::Info;
use crate::ir::{Program, Resources};
use crate::limits::Limit;

/// Whether some resource is neither read nor written.
pub fn is_needed(info: &Info) -> bool {
    info.storage_buffers.iter().any(|used| used.usage.is_empty())
        || info.textures.iter().any(|used| used.usage.is_empty())
        || info.images.iter().any(|used| used.usage.is_empty())
}

/// Gives `program` those of the `old` resources that its instructions name.
pub fn remove(program: &mut Program, old: &Resources) -> Result<(), Limit> {
    program.resources.clear();
    for inst in &mut program.code.insts {
        inst.imm = program.resources.adopt(inst, old)?;
    }
    Ok(())
}
