//! Loads and stores of local, shared and global memory, and the addresses that they use.

use super::Translator;
use crate::error::Result;
use crate::frontend::maxwell::isa::{
    AccessSize, Ld, Ldg, Ldl, Lds, LoadCache, Pred, Reg, St, Stg, Stl, StoreCache, Sts,
};
use crate::ir::{Access, Builder, ConstantAddress, Region, Space, Stage, Type, Value, Width, expr};

/// Where generic addresses show shared memory.
pub(super) const SHARED_WINDOW: u32 = 0x100_0000;
/// Where they show local memory.
pub(super) const LOCAL_WINDOW: u32 = 0x300_0000;
/// The size of each window.
pub(super) const WINDOW_SIZE: u32 = 0x100_0000;

/// The slot of texture handles by which NVN is told from deko3d.
const NVN_HANDLE_SLOT: u8 = 2;

/// An address, and how it is to be accessed.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub access: Access,
    address: Address,
}

#[derive(Clone, Copy)]
enum Address {
    Plain(Value),
    /// The words of a global address that is to be traced to its buffer.
    Traced([Value; 2]),
}

/// A global address, and where in a storage buffer it lies.
#[derive(Clone, Copy)]
pub(super) struct Located {
    words: [Value; 2],
    place: (Space, Value),
    region: Region,
}

impl Place {
    #[inline]
    fn in_buffer(ir: &mut Builder, (space, start): (Space, Value), offset: i32) -> Self {
        Self { access: Access::new(space), address: Address::Plain(displace(ir, start, offset)) }
    }

    /// The address operand. It must be the last thing that is built before its access.
    #[inline]
    pub fn address(self, ir: &mut Builder) -> Value {
        match self.address {
            Address::Plain(address) => address,
            Address::Traced([low, high]) => ir.global_address(low, high),
        }
    }

    pub fn coherent(self, coherent: bool) -> Self {
        Self { access: Access { coherent, ..self.access }, ..self }
    }

    fn access_of(self, size: AccessSize) -> Access {
        let width = match size.bytes() {
            1 => Width::Byte,
            2 => Width::Short,
            _ => Width::Full,
        };
        Access { width, ..self.access }
    }
}

pub(super) const fn load_is_coherent(cache: LoadCache) -> bool {
    matches!(cache, LoadCache::Global | LoadCache::Volatile)
}

pub(super) const fn store_is_coherent(cache: StoreCache) -> bool {
    matches!(cache, StoreCache::Global | StoreCache::WriteThrough)
}

impl Translator<'_> {
    pub(super) fn ldg(&mut self, ldg: Ldg) -> Result<()> {
        self.in_global_memory(ldg.base(), ldg.offset(), ldg.wide(), |this, place| {
            this.load(place.coherent(load_is_coherent(ldg.cache())), ldg.size(), ldg.dest());
            Ok(())
        })?;
        self.report_mapped(ldg.sparse_pred());
        Ok(())
    }

    pub(super) fn stg(&mut self, stg: Stg) -> Result<()> {
        self.in_global_memory(stg.base(), stg.offset(), stg.wide(), |this, place| {
            this.store(place.coherent(store_is_coherent(stg.cache())), stg.size(), stg.source());
            Ok(())
        })
    }

    pub(super) fn ldl(&mut self, ldl: Ldl) -> Result<()> {
        let address = self.displaced(ldl.base(), ldl.offset());
        let place = self.local_place(address, ldl.size().bytes());
        self.load(place, ldl.size(), ldl.dest());
        Ok(())
    }

    pub(super) fn stl(&mut self, stl: Stl) -> Result<()> {
        let address = self.displaced(stl.base(), stl.offset());
        let place = self.local_place(address, stl.size().bytes());
        self.store(place, stl.size(), stl.source());
        Ok(())
    }

    pub(super) fn lds(&mut self, lds: Lds) -> Result<()> {
        let place = self.shared_place(lds.base(), lds.offset(), lds.size().bytes())?;
        self.load(place, lds.size(), lds.dest());
        Ok(())
    }

    pub(super) fn sts(&mut self, sts: Sts) -> Result<()> {
        let place = self.shared_place(sts.base(), sts.offset(), sts.size().bytes())?;
        self.store(place, sts.size(), sts.source());
        Ok(())
    }

    /// The predicate operand repeats what the address itself tells, so only the address is tested.
    pub(super) fn ld(&mut self, ld: Ld) -> Result<()> {
        let address = self.address_words(ld.base(), ld.offset(), ld.wide());
        self.in_each_window(address, ld.size().bytes(), load_is_coherent(ld.cache()), |this, place| {
            this.load(place, ld.size(), ld.dest())
        });
        Ok(())
    }

    pub(super) fn st(&mut self, st: St) -> Result<()> {
        let address = self.address_words(st.base(), st.offset(), st.wide());
        self.in_each_window(address, st.size().bytes(), store_is_coherent(st.cache()), |this, place| {
            this.store(place, st.size(), st.source())
        });
        Ok(())
    }

    /// Answers a sparse access: a host buffer has no holes.
    pub(super) fn report_mapped(&mut self, unmapped: Pred) {
        if unmapped != Pred::TRUE {
            let never = self.ir.bool(false);
            self.set_pred(unmapped, never);
        }
    }

    /// Builds `access` for the place that a global address names, or for each of two that the program picks from.
    #[inline]
    pub(super) fn in_global_memory(
        &mut self,
        base: Reg,
        offset: i32,
        wide: bool,
        access: impl Fn(&mut Self, Place) -> Result<()>,
    ) -> Result<()> {
        let words = self.address_registers(base, wide);
        if let Some(start) = self.locate(words) {
            let place = Place::in_buffer(self.ir, start, offset);
            return access(self, place);
        }
        self.in_unlocated_memory(words, offset, wide, &access)
    }

    /// Where an address with an evident origin lies. One often serves a row of accesses, so the last is remembered.
    #[inline]
    fn locate(&mut self, words: [Value; 2]) -> Option<(Space, Value)> {
        if let Some(last) = self.located.filter(|last| last.words == words && self.ir.is_open(last.region)) {
            return Some(last.place);
        }
        self.declare_descriptor_table();
        let place = self.ir.locate(self.ir.evident_origin(words)?, words[0]);
        self.located = Some(Located { words, place, region: self.ir.region() });
        Some(place)
    }

    #[inline(never)]
    fn in_unlocated_memory(
        &mut self,
        words: [Value; 2],
        offset: i32,
        wide: bool,
        access: &dyn Fn(&mut Self, Place) -> Result<()>,
    ) -> Result<()> {
        // A choice that a guard has settled is no choice, and the trace sees through it.
        let choice = self
            .ir
            .evident_choice(words)
            .filter(|&(condition, _)| self.ir.known_condition(condition).is_none());
        let Some((condition, [first, second])) = choice else {
            let address = Address::Traced(displace_words(self.ir, words, offset, wide));
            let place = self.global(address);
            return access(self, place);
        };
        let in_buffer = |this: &mut Self, buffer| {
            let start = this.ir.locate(buffer, words[0]);
            let place = Place::in_buffer(this.ir, start, offset);
            access(this, place)
        };
        self.ir.begin_if(condition);
        in_buffer(self, first)?;
        self.ir.begin_else();
        in_buffer(self, second)?;
        self.ir.end_if();
        Ok(())
    }

    pub(super) fn shared_place(&mut self, base: Reg, offset: i32, bytes: u32) -> Result<Place> {
        let layout = self.ir.layout_mut();
        if layout.stage != Stage::Compute {
            return Err(self.unsupported("shared memory outside a compute program"));
        }
        layout.shared_memory_size = layout.shared_memory_size.max(bytes);
        Ok(Place {
            access: Access::new(Space::Shared),
            address: Address::Plain(self.displaced(base, offset)),
        })
    }

    /// Back ends clamp addresses, for which the memory must hold at least one access of `bytes`.
    fn local_place(&mut self, address: Value, bytes: u32) -> Place {
        let layout = self.ir.layout_mut();
        layout.local_memory_size = layout.local_memory_size.max(bytes);
        Place { access: Access::new(Space::Local), address: Address::Plain(address) }
    }

    fn global(&mut self, address: Address) -> Place {
        self.declare_descriptor_table();
        Place { access: Access::new(Space::Global), address }
    }

    #[inline]
    fn declare_descriptor_table(&mut self) {
        if self.ir.layout().descriptor_table.is_none() {
            let is_nvn = self.handle_slot() == NVN_HANDLE_SLOT;
            let layout = self.ir.layout_mut();
            layout.descriptor_table = Some(descriptor_table(layout.stage, is_nvn));
        }
    }

    fn displaced(&mut self, base: Reg, offset: i32) -> Value {
        let base = self.reg(base);
        displace(self.ir, base, offset)
    }

    #[inline]
    fn address_registers(&mut self, base: Reg, wide: bool) -> [Value; 2] {
        [self.reg(base), self.reg(if wide { base.offset(1) } else { Reg::ZERO })]
    }

    /// The low and the high word of `base + offset`.
    fn address_words(&mut self, base: Reg, offset: i32, wide: bool) -> [Value; 2] {
        let words = self.address_registers(base, wide);
        displace_words(self.ir, words, offset, wide)
    }

    /// Builds `access` for each kind of memory that a generic address can name, behind a test of the address.
    fn in_each_window(
        &mut self,
        [low, high]: [Value; 2],
        bytes: u32,
        coherent: bool,
        access: impl Fn(&mut Self, Place),
    ) {
        let layout = self.ir.layout();
        let windows = [
            (
                Space::Shared,
                SHARED_WINDOW,
                layout.stage == Stage::Compute && layout.shared_memory_size >= bytes,
            ),
            (Space::Local, LOCAL_WINDOW, layout.local_memory_size >= bytes),
        ];
        let windows = windows.into_iter().filter(|&(.., exists)| exists);
        for (space, start, _) in windows.clone() {
            let address = expr!(self.ir, isub(low, u32(start)));
            expr!(self.ir, begin_if(logical_and(is_zero(high), uless(address, u32(WINDOW_SIZE)))));
            access(self, Place { access: Access::new(space), address: Address::Plain(address) });
            self.ir.begin_else();
        }
        // Tracing would take the constant that holds a window's start for a descriptor.
        let address = match high.is_constant() && windows.clone().next().is_some() {
            true => Address::Plain(self.ir.construct(&[low, high])),
            false => Address::Traced([low, high]),
        };
        let place = self.global(address);
        access(self, place.coherent(coherent));
        windows.for_each(|_| self.ir.end_if());
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load(&mut self, place: Place, size: AccessSize, dest: Reg) {
        let ty = Type::U32.vector(size.words().into());
        let address = place.address(self.ir);
        let value = self.ir.load(ty, place.access_of(size), address);
        if size.is_signed() {
            let extended = self.ir.field(value, 0, 8 * size.bytes(), true);
            return self.set_reg(dest, extended);
        }
        if size.words() == 1 {
            return self.set_reg(dest, value);
        }
        for position in 0..size.words() {
            let word = self.ir.extract(value, position.into());
            self.set_reg(dest.offset(position), word);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn store(&mut self, place: Place, size: AccessSize, source: Reg) {
        let mut value = self.reg(source);
        if size.words() > 1 {
            let words = &mut [value; 4][..size.words().into()];
            (1..).zip(&mut words[1..]).for_each(|(position, word)| *word = self.reg(source.offset(position)));
            value = self.ir.construct(words);
        }
        let address = place.address(self.ir);
        self.ir.store(place.access_of(size), address, value);
    }
}

#[inline]
fn displace(ir: &mut Builder, address: Value, offset: i32) -> Value {
    if offset == 0 { address } else { expr!(ir, iadd(address, u32({ offset as u32 }))) }
}

fn displace_words(ir: &mut Builder, words @ [low, high]: [Value; 2], offset: i32, wide: bool) -> [Value; 2] {
    if wide && offset != 0 { ir.displace_address(words, offset) } else { [displace(ir, low, offset), high] }
}

/// Where the guest's API keeps the descriptors of a stage's storage buffers.
const fn descriptor_table(stage: Stage, is_nvn: bool) -> ConstantAddress {
    let (nvn, deko3d) = match stage {
        Stage::Vertex => (0x110, 0xb0),
        Stage::TessControl => (0x210, 0x250),
        Stage::TessEval => (0x310, 0x3f0),
        Stage::Geometry => (0x410, 0x590),
        Stage::Fragment => (0x510, 0x730),
        Stage::Compute => (0x310, 0x140),
    };
    ConstantAddress { slot: 0, offset: if is_nvn { nvn } else { deko3d } }
}
