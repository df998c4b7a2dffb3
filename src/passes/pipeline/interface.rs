//! Where each of a shader's attributes travels on the host.
//!
//! Hosts have no place for legacy varyings, nor for a layer on its way to a geometry stage. Those move into generic
//! vectors. Both sides of a boundary choose the vectors from their common [`Varyings`], and so agree.

use std::borrow::Cow;

use crate::error::{Error, Result};
use crate::host::{Capabilities, Host};
use crate::info::Info;
use crate::ir::{Attribute, AttributeMask, Stage};
use crate::pipeline::{FeedbackBuffer, Linkage, PipelineState, Varyings};

/// Without a linkage, legacy vectors count down from this generic: the last that has a fixed row in Direct3D.
const FIRST_UNLINKED: u8 = 26;

/// The generic vectors that attributes move into, on one side of a shader.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub moved: AttributeMask,
    /// By [`Attribute::word`] / 4.
    slots: [u8; 64],
    /// One bit for each generic vector that is in use.
    taken: u32,
}

impl Placement {
    const UNMOVED: Self = Self { moved: AttributeMask::EMPTY, slots: [0; 64], taken: 0 };

    /// Places what `varyings` passes, and then the shader's `own` attributes that the other side never sees.
    fn new(varyings: Option<&Varyings>, own: AttributeMask, stays_before_rasterizer: bool) -> Result<Self> {
        let mut placement = Self::UNMOVED;
        let Some(varyings) = varyings else {
            placement.taken = own.generics();
            for attribute in (own & AttributeMask::LEGACY).iter() {
                placement.fix(attribute)?;
            }
            return Ok(placement);
        };
        let mut homeless = AttributeMask::LEGACY;
        if stays_before_rasterizer {
            homeless = homeless | AttributeMask::ROUTING;
        }
        if varyings.points_as_squares {
            homeless = homeless | AttributeMask::OF_SPRITES;
        }
        let passed = varyings.attributes;
        placement.taken = passed.generics();
        placement.move_all(passed & homeless)?;

        // Generic vectors of its own give way to what has just moved in.
        let filled = placement.taken & !passed.generics();
        placement.taken |= own.generics();
        let is_evicted = |attribute: &Attribute| match attribute {
            Attribute::Generic(index, _) => filled >> index & 1 != 0,
            _ => false,
        };
        placement.move_all(own.iter().filter(is_evicted).collect())?;
        placement.move_all(own & AttributeMask::LEGACY)?;
        Ok(placement)
    }

    fn move_all(&mut self, attributes: AttributeMask) -> Result<()> {
        for attribute in attributes.iter() {
            if self.moved.components(attribute) == 0 {
                self.slots[usize::from(attribute.word() / 4)] = self.take()?;
            }
            self.moved.insert(attribute);
        }
        Ok(())
    }

    /// Moves a legacy attribute to the place that it has in every shader.
    fn fix(&mut self, attribute: Attribute) -> Result<()> {
        let rank = match attribute {
            Attribute::Color(index, _) => index,
            Attribute::TexCoord(index, _) => 5 + index,
            _ => 4,
        };
        let slot = FIRST_UNLINKED - rank;
        if self.moved.components(attribute) == 0 && self.taken >> slot & 1 != 0 {
            return Err(Error::InvalidState("legacy varyings beside these generic ones need a linkage"));
        }
        self.slots[usize::from(attribute.word() / 4)] = slot;
        self.taken |= 1 << slot;
        self.moved.insert(attribute);
        Ok(())
    }

    /// The lowest free generic vector.
    fn take(&mut self) -> Result<u8> {
        let slot = self.taken.trailing_ones();
        self.taken |= 1u32.checked_shl(slot).ok_or(Error::HostLacks("room for more than 32 varyings"))?;
        Ok(slot as u8)
    }

    /// Where the host has `attribute`.
    pub fn place(&self, attribute: Attribute) -> Attribute {
        match self.moved.contains(attribute) {
            true => Attribute::Generic(self.slots[usize::from(attribute.word() / 4)], attribute.word() % 4),
            false => attribute,
        }
    }

    /// Where the host has each of `attributes`.
    pub fn place_all(&self, attributes: AttributeMask) -> AttributeMask {
        if self.moved.is_empty() {
            return attributes;
        }
        (attributes - self.moved) | (attributes & self.moved).iter().map(|moved| self.place(moved)).collect()
    }
}

/// Both sides of a shader.
#[derive(Clone, Copy, Debug)]
pub struct Interface {
    pub inputs: Placement,
    pub outputs: Placement,
    /// Whether this is the last stage before the rasterizer.
    pub is_last: bool,
    /// The outputs that transform feedback records.
    pub captured: AttributeMask,
    /// The generic vector that keeps the guest's position for transform feedback, if the host gets another.
    pub position_copy: Option<u8>,
}

impl Interface {
    const fn plain(is_last: bool) -> Self {
        let (inputs, outputs) = (Placement::UNMOVED, Placement::UNMOVED);
        Self { inputs, outputs, is_last, captured: AttributeMask::EMPTY, position_copy: None }
    }

    /// Works out the places for a shader that has not been through any pass for its pipeline.
    #[inline]
    pub fn of(
        info: &Info,
        host: &Host,
        state: &PipelineState,
        linkage: &Linkage,
    ) -> Result<Cow<'static, Self>> {
        static PLAIN: [Interface; 2] = [Interface::plain(false), Interface::plain(true)];
        let legacy = (info.loads | info.stores | info.loads_outputs) & AttributeMask::LEGACY;
        // As is usual for a shader on its own, nothing moves.
        if linkage.is_alone() && state.transform_feedback.is_empty() && legacy.is_empty() {
            return Ok(Cow::Borrowed(&PLAIN[usize::from(linkage.is_last(info.stage))]));
        }
        Self::new(info, host, state, linkage).map(Cow::Owned)
    }

    /// The interface with every attribute in the guest's place.
    pub fn unmoved(stage: Stage, state: &PipelineState, linkage: &Linkage) -> Self {
        let is_last = linkage.is_last(stage);
        Self {
            captured: if is_last { state.captured() } else { AttributeMask::EMPTY },
            ..Self::plain(is_last)
        }
    }

    #[inline(never)]
    fn new(info: &Info, host: &Host, state: &PipelineState, linkage: &Linkage) -> Result<Self> {
        state.check_feedback()?;
        let mut interface = Self::unmoved(info.stage, state, linkage);
        let (stage, Self { is_last, captured, .. }) = (info.stage, interface);
        if stage != Stage::Vertex {
            let own = linkage.inputs.map_or(info.loads, |_| AttributeMask::EMPTY);
            interface.inputs = Placement::new(linkage.inputs.as_ref(), own, stage != Stage::Fragment)?;
        }
        let own =
            linkage.outputs.map_or(info.stores, |_| AttributeMask::EMPTY) | info.loads_outputs | captured;
        interface.outputs = Placement::new(linkage.outputs.as_ref(), own, !is_last)?;
        if moves_position(host, state) && !(captured & AttributeMask::POSITION).is_empty() {
            interface.position_copy = Some(interface.outputs.take()?);
        }
        Ok(interface)
    }

    /// Whether all that moves the position is the depth range, in a Direct3D stage with one vertex. That is so for most
    /// vertex shaders of some guests, and the DXIL back end does it for a fraction of what a rewrite costs.
    #[inline]
    pub fn leaves_depth_to_back_end(&self, info: &Info, host: &Host, state: &PipelineState) -> bool {
        host.is_direct3d()
            && halves_depth(host, state)
            && !(state.viewport_transform_off || state.flip_y)
            && self.is_last
            && self.position_copy.is_none()
            && info.stage != Stage::Geometry
            && !(info.stores & AttributeMask::POSITION).is_empty()
    }

    /// `linkage` as the back end must see it.
    #[inline]
    pub fn host_linkage<'a>(&self, linkage: &'a Linkage) -> Cow<'a, Linkage> {
        if linkage.is_alone() {
            return Cow::Borrowed(linkage);
        }
        let placed = |placement: &Placement, varyings: Varyings| Varyings {
            attributes: placement.place_all(varyings.attributes),
            ..varyings
        };
        Cow::Owned(Linkage {
            inputs: linkage.inputs.map(|varyings| placed(&self.inputs, varyings)),
            outputs: linkage.outputs.map(|varyings| placed(&self.outputs, varyings)),
            ..*linkage
        })
    }

    /// The buffers of transform feedback that this stage writes, with each attribute where the host has it.
    #[inline]
    pub fn host_feedback(&self, state: &PipelineState) -> Vec<FeedbackBuffer> {
        if !self.is_last || state.transform_feedback.is_empty() {
            return Vec::new();
        }
        let place = |&word: &u8| match (Attribute::from_word(word), self.position_copy) {
            (Some(Attribute::Position(component)), Some(slot)) => Attribute::Generic(slot, component).word(),
            (Some(attribute), _) => self.outputs.place(attribute).word(),
            (None, _) => word,
        };
        state
            .transform_feedback
            .iter()
            .map(|buffer| FeedbackBuffer { words: buffer.words.iter().map(place).collect(), ..*buffer })
            .collect()
    }
}

/// Whether the shader must map z from [-w, w] to [0, w].
pub fn halves_depth(host: &Host, state: &PipelineState) -> bool {
    state.negative_depth_range && !host.has(Capabilities::NEGATIVE_DEPTH_RANGE)
}

/// Whether the host's position differs from the guest's.
pub fn moves_position(host: &Host, state: &PipelineState) -> bool {
    halves_depth(host, state) || state.viewport_transform_off || state.flip_y
}

/// Whether a shader picks a layer or viewport, which on `host` only a geometry stage can.
pub fn needs_geometry_to_route(info: &Info, host: &Host) -> bool {
    let stores = |attribute| info.stores.contains(attribute);
    let picks_viewport = || stores(Attribute::ViewportIndex) || stores(Attribute::ViewportMask);
    !host.has(Capabilities::LAYER_FROM_VERTEX)
        && (stores(Attribute::Layer) || picks_viewport() && host.has(Capabilities::MULTIPLE_VIEWPORTS))
}
