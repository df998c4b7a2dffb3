//! Why a program has no DXIL.

use super::ops::{Op, Overload};
use super::{ShaderKind, ShaderModel};

/// Why a program can't be emitted as DXIL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DxilError {
    /// An operation lacks this overload in this stage and shader model, and has no exact lowering.
    #[error(
        "DXIL has no {op:?} (opcode {}) with overload {overload} in a {stage:?} shader of model {highest}: {}",
        op.info().opcode,
        needs.map_or_else(|| "no shader model has it".into(), |model| format!("it needs {model}"))
    )]
    InvalidOperation {
        /// The operation.
        op: Op,
        /// The overload that was asked for.
        overload: Overload,
        /// The shader's stage.
        stage: ShaderKind,
        /// The highest shader model that the caller allows.
        highest: ShaderModel,
        /// The lowest shader model that has it, if any does.
        needs: Option<ShaderModel>,
    },
    /// Something other than an operation needs a higher shader model.
    #[error("{feature} needs shader model {needs}, and the host has {highest}")]
    ShaderModel {
        /// What the program uses.
        feature: &'static str,
        /// The lowest shader model that has it.
        needs: ShaderModel,
        /// The highest shader model that the caller allows.
        highest: ShaderModel,
    },
    /// The program uses more of something than Direct3D 12 has.
    #[error("the shader needs {needed} {what}, and Direct3D 12 allows {allowed}")]
    Limit {
        /// What is counted.
        what: &'static str,
        /// How many the program needs.
        needed: u32,
        /// How many there are.
        allowed: u32,
    },
    /// The program uses something that Direct3D 12 lacks.
    #[error("Direct3D 12 has no {0}")]
    Unsupported(&'static str),
    /// Two resources were given the same register.
    #[error("two resources are bound to register {class}{register} of space {space}")]
    RegisterConflict {
        /// `b`, `t`, `u` or `s`.
        class: char,
        /// The first register that they share.
        register: u32,
        /// Their register space.
        space: u32,
    },
}

pub(crate) fn check_limit(what: &'static str, needed: u32, allowed: u32) -> Result<(), DxilError> {
    if needed > allowed { Err(DxilError::Limit { what, needed, allowed }) } else { Ok(()) }
}
