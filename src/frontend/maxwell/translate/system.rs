//! System registers.

use super::Translator;
use super::memory::{LOCAL_WINDOW, SHARED_WINDOW, WINDOW_SIZE};
use crate::error::Result;
use crate::frontend::maxwell::isa::{Reg, SystemRegister};
use crate::ir::{Stage, SystemValue, Value, expr};

impl Translator<'_> {
    /// `S2R` and `CS2R`.
    pub(super) fn read_system_register(&mut self, dest: Reg, register: SystemRegister) -> Result<()> {
        use SystemRegister::*;
        let value = match register {
            // A control program finds its patch's first vertex as lane minus invocation, which must be 0.
            LaneId if self.stage() == Stage::TessControl => self.ir.system_value(SystemValue::InvocationId),
            LaneId => self.ir.system_value(SystemValue::LaneId),
            EqMask => self.lanes_from(1, false),
            GeMask | LtMask => self.lanes_from(!0, register == LtMask),
            GtMask | LeMask => self.lanes_from(!1, register == LeMask),

            InvocationId => self.system_word(SystemValue::InvocationId, 0),
            // The low byte of each is the primitive's number in the warp, or its type.
            InvocationInfo => self.shifted_system_word(SystemValue::InputVertices, 0, 16),
            PrimType => self.shifted_system_word(SystemValue::InputVertices, 0, 8),
            OrderingTicket if self.stage() == Stage::Fragment => {
                self.ir.system_value(SystemValue::OrderingTicket)
            }
            YDirection => self.ir.system_value(SystemValue::YDirection),
            ThreadKill if self.stage() == Stage::Fragment => {
                expr!(self.ir, all_ones_if(is_helper()))
            }
            // They scale the guard band that a vertex program culls against, and its verdict is dropped.
            WScaleFactorXy | WScaleFactorZ => self.ir.f32(1.0),
            // One GPU, and no threads to kill.
            Affinity | ThreadKill => self.ir.u32(0),

            Tid => {
                let [x, y, z] = [(0, 0), (1, 16), (2, 26)]
                    .map(|(axis, shift)| self.shifted_system_word(SystemValue::ThreadIdInGroup, axis, shift));
                expr!(self.ir, or(or(x, y), z))
            }
            TidX | TidY | TidZ => {
                self.system_word(SystemValue::ThreadIdInGroup, register as u32 - TidX as u32)
            }
            CtaIdX | CtaIdY | CtaIdZ => {
                self.system_word(SystemValue::GroupId, register as u32 - CtaIdX as u32)
            }
            Ntid => self.ir.u32(self.ir.layout().group_threads()),
            SharedWindowBase => self.ir.u32(SHARED_WINDOW),
            LocalWindowBase => self.ir.u32(LOCAL_WINDOW),
            SharedWindowSize | LocalWindowSize => self.ir.u32(WINDOW_SIZE),
            SharedMemorySize => self.ir.u32(self.ir.layout().shared_memory_size),
            LocalMemoryLowSize => self.ir.u32(self.ir.layout().local_memory_size),
            _ => {
                return Err(
                    self.unsupported("a system register that describes the guest's hardware or its clocks")
                );
            }
        };
        self.set_reg(dest, value);
        Ok(())
    }

    /// `bits`, or with `inverted` their complement, moved up to this thread's lane.
    fn lanes_from(&mut self, bits: u32, inverted: bool) -> Value {
        let (bits, lane) = (self.ir.u32(bits), self.ir.system_value(SystemValue::LaneId));
        let mask = self.ir.shl(bits, lane);
        if inverted { self.ir.not(mask) } else { mask }
    }

    /// A component of a system value, or 0 where it can be nothing else.
    fn system_word(&mut self, value: SystemValue, component: u32) -> Value {
        let is_flat_axis =
            value == SystemValue::ThreadIdInGroup && self.ir.layout().workgroup_size[component as usize] == 1;
        if is_flat_axis || !value.exists_in(self.stage()) {
            return self.ir.u32(0);
        }
        let whole = self.ir.system_value(value);
        self.ir.extract(whole, component)
    }

    fn shifted_system_word(&mut self, value: SystemValue, component: u32, shift: u32) -> Value {
        let (word, shift) = (self.system_word(value, component), self.ir.u32(shift));
        self.ir.shl(word, shift)
    }
}
