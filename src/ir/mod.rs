//! A typed SSA intermediate representation with structured control flow.
//!
//! A [`Program`] is one flat list of instructions: constants, then the body. Each [`Inst`] defines the [`Value`]
//! with its index, and a value's definition dominates its uses. Operations work on scalars; vectors exist only
//! around memory, textures, dot products and bit casts.
//!
//! Control flow is written with markers that nest as brackets do:
//!
//! ```text
//! If c .. [Else ..] EndIf phis
//! Block .. Leave c .. EndBlock phis
//! Loop loop-phis .. Continue c .. Break c .. Latch phis EndLoop phis
//! ```
//!
//! A jump without a condition, like `Return`, is followed by a closing marker or by the end of the program, and so
//! is a closing marker that no edge reaches. A phi has one operand for each edge that reaches its marker, in the
//! order of the list, and there are phis only where two or more edges meet. These are SPIR-V's rules too, so no
//! back end has to restructure anything.
//!
//! Programs are made with a [`Builder`].

mod attribute;
mod attribute_mask;
mod builder;
pub mod eval;
pub(crate) mod exact;
mod expr;
mod immediate;
mod inst;
mod low_bits;
mod opcode;
mod program;
mod resource;
mod signature;
mod text;
mod types;
mod verify;

pub use attribute::{Attribute, Patch};
pub use attribute_mask::AttributeMask;
pub use builder::{BuildError, Builder, Variable};
pub(crate) use builder::{Half, Region};
pub(crate) use expr::expr;
pub use immediate::{
    Access, AtomicOp, ConstantAddress, ImageUse, Immediate, ImmediateKind, Relation, Scope, Space,
    SystemValue, TextureUse, Width,
};
pub use inst::{Code, Inst, Value};
pub use opcode::Opcode;
pub use program::{Denormals, Interpolation, Layout, OutputTopology, Program, Stage, WARP_SIZE};
pub use resource::{
    ComponentType, Handle, HandleWord, Image, ImageFormat, Resources, Source, StorageBuffer, Texture,
    TextureOperands, TextureType,
};
pub(crate) use signature::by_opcode;
pub use signature::{Effect, OpcodeSet, Operand, Returns, Signature, TypeError};
pub use text::ParseError;
pub use types::{Type, TypeSet};
pub use verify::{Problem, VerifyError};
