//! Patch attributes and tessellation levels, and the locations that they share with the vertices' attributes.

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::inputs::GENERICS;
use super::module::Id;
use super::{Writer, bits, id};
use crate::ir::{Patch, Stage, Type, Value};
use crate::pipeline::{Linkage, Varyings};

/// The 32 locations of an interface.
///
/// A generic vector that is passed on has its own number. Patch vectors that are passed on take the lowest of the
/// rest, which both stages work out from their linkage. What only one stage sees comes after those.
#[derive(Default)]
pub(super) struct Locations {
    generics: u32,
    taken: u32,
}

impl Locations {
    /// `passed` has a bit for each of the [vectors](crate::ir::AttributeMask::vectors) that go to the next stage.
    pub fn new(passed: u64) -> Self {
        let generics = (passed >> GENERICS) as u32;
        Self { generics, taken: generics }
    }

    /// Sets aside the locations of the patch vectors that a control shader passes on.
    pub fn reserve_patches(&mut self, stage: Stage, linkage: &Linkage) {
        if let (Stage::TessControl, Some(varyings)) = (stage, linkage.outputs) {
            bits(varyings.patches).for_each(|_| _ = self.take());
        }
    }

    pub fn of_generic(&mut self, index: usize) -> Option<u32> {
        if self.generics >> index & 1 != 0 { Some(index as u32) } else { self.take() }
    }

    /// The lowest free location.
    pub fn take(&mut self) -> Option<u32> {
        let location = self.taken.trailing_ones();
        self.taken |= 1u32.checked_shl(location)?;
        Some(location)
    }
}

/// The location of a patch vector that `varyings` passes.
fn linked_location(varyings: &Varyings, index: usize) -> Option<u32> {
    let rank = (varyings.patches & ((1 << index) - 1)).count_ones();
    bits(!Locations::new(varyings.attributes.vectors()).generics)
        .nth(rank as usize)
        .map(|location| location as u32)
}

/// The variables of a patch. 0 stands for one that is not declared.
#[derive(Default)]
pub(super) struct Patches {
    outer: Id,
    inner: Id,
    generics: [Id; Patch::GENERICS as usize],
}

impl Writer<'_> {
    /// Gives `variable` its location, if there was one left.
    pub(super) fn locate(&mut self, variable: Id, location: Option<u32>) {
        match location {
            Some(location) => self.module.decorate_with(variable, Decoration::Location, location),
            None => self
                .refuse("outputs, patch attributes and transform feedback that need more than 32 locations"),
        }
    }

    fn patch_class(&self) -> StorageClass {
        if self.layout.stage == Stage::TessControl { StorageClass::Output } else { StorageClass::Input }
    }

    pub(super) fn declare_patches(&mut self, output_locations: &mut Locations) {
        let info = self.info;
        *self.patches = Patches::default();
        let (linked, is_control) = match self.layout.stage {
            Stage::TessControl => (self.linkage.outputs, true),
            Stage::TessEval => (self.linkage.inputs, false),
            _ => return,
        };
        if info.stores_tess_level_outer.contains(&true) || info.loads_tess_level_outer.contains(&true) {
            self.patches.outer = self.declare_levels(BuiltIn::TessLevelOuter, 4);
        }
        if info.stores_tess_level_inner.contains(&true) || info.loads_tess_level_inner.contains(&true) {
            self.patches.inner = self.declare_levels(BuiltIn::TessLevelInner, 2);
        }
        let declared = match linked {
            Some(varyings) if is_control => info.patch_mask() | varyings.patches,
            Some(varyings) => info.patch_mask() & varyings.patches,
            None => info.patch_mask(),
        };
        let generics = if is_control { output_locations.generics } else { info.loads.generics() };
        for index in bits(declared).take_while(|&index| index < Patch::GENERICS.into()) {
            let location = match linked {
                Some(varyings) if varyings.patches >> index & 1 != 0 => linked_location(&varyings, index),
                Some(_) => output_locations.take(),
                // Stages that know nothing of each other count down from the top, away from the generic vectors.
                None => {
                    Some(u32::from(Patch::GENERICS) - 1 - index as u32).filter(|top| generics >> top & 1 == 0)
                }
            };
            let floats = self.module.ty(Type::F32.vector(4));
            let variable = self.module.variable(self.patch_class(), floats);
            self.module.decorate(variable, Decoration::Patch);
            self.locate(variable, location);
            self.patches.generics[index] = variable;
        }
    }

    fn declare_levels(&mut self, builtin: BuiltIn, count: u32) -> Id {
        let float = self.module.ty(Type::F32);
        let variable = self.interface_variable(self.patch_class(), float, count);
        self.decorate_builtin(variable, builtin);
        self.module.decorate(variable, Decoration::Patch);
        variable
    }

    fn patch_pointer(&mut self, patch: Patch) -> Option<Id> {
        let (variable, element) = match patch {
            Patch::TessLevelOuter(edge) => (self.patches.outer, edge),
            Patch::TessLevelInner(axis) => (self.patches.inner, axis),
            Patch::Generic(index, component) => (self.patches.generics[usize::from(index)], component),
        };
        (variable != 0).then(|| {
            let (float, element) = (self.module.ty(Type::F32), self.module.u32(element.into()));
            let pointer_type = self.module.pointer_type(self.patch_class(), float);
            self.module.op(Op::AccessChain, pointer_type, [variable, element])
        })
    }

    pub(super) fn load_patch(&mut self, result: Id, patch: Patch) {
        let float = self.module.ty(Type::F32);
        match self.patch_pointer(patch) {
            Some(pointer) => self.module.define(result, Op::Load, float, [pointer]),
            None => {
                let default: f32 = if matches!(patch, Patch::Generic(_, 3)) { 1.0 } else { 0.0 };
                self.module.define_constant(result, Type::F32, default.to_bits().into());
            }
        }
    }

    pub(super) fn store_patch(&mut self, patch: Patch, value: Value) {
        match self.patch_pointer(patch) {
            Some(pointer) if self.layout.stage == Stage::TessControl => {
                self.module.body.push(Op::Store, [pointer, id(value)]);
            }
            _ => self.refuse("a store to a patch outside a tessellation control shader"),
        }
    }
}
