//! System registers, scheduling hints, and the instructions of trap handlers.

use super::ConditionCode;
use super::prelude::*;

modifiers! {
    /// A read-only register of the thread, the block or the machine.
    SystemRegister {
        LaneId = 0 "SR_LANEID", Clock = 1 "SR_CLOCK", VirtCfg = 2 "SR_VIRTCFG", VirtId = 3 "SR_VIRTID",
        Pm0 = 4 "SR_PM0", Pm1 = 5 "SR_PM1", Pm2 = 6 "SR_PM2", Pm3 = 7 "SR_PM3",
        Pm4 = 8 "SR_PM4", Pm5 = 9 "SR_PM5", Pm6 = 10 "SR_PM6", Pm7 = 11 "SR_PM7",
        OrderingTicket = 15 "SR_ORDERING_TICKET", PrimType = 16 "SR_PRIM_TYPE", InvocationId = 17 "SR_INVOCATION_ID",
        YDirection = 18 "SR_Y_DIRECTION", ThreadKill = 19 "SR_THREAD_KILL", ShaderType = 20 "SM_SHADER_TYPE",
        DirectCbeWriteAddressLow = 21 "SR_DIRECTCBEWRITEADDRESSLOW",
        DirectCbeWriteAddressHigh = 22 "SR_DIRECTCBEWRITEADDRESSHIGH",
        DirectCbeWriteEnabled = 23 "SR_DIRECTCBEWRITEENABLED",
        MachineId0 = 24 "SR_MACHINE_ID_0", MachineId1 = 25 "SR_MACHINE_ID_1",
        MachineId2 = 26 "SR_MACHINE_ID_2", MachineId3 = 27 "SR_MACHINE_ID_3",
        Affinity = 28 "SR_AFFINITY", InvocationInfo = 29 "SR_INVOCATION_INFO",
        WScaleFactorXy = 30 "SR_WSCALEFACTOR_XY", WScaleFactorZ = 31 "SR_WSCALEFACTOR_Z",
        Tid = 32 "SR_TID", TidX = 33 "SR_TID.X", TidY = 34 "SR_TID.Y", TidZ = 35 "SR_TID.Z",
        CtaParam = 36 "SR_CTA_PARAM", CtaIdX = 37 "SR_CTAID.X", CtaIdY = 38 "SR_CTAID.Y", CtaIdZ = 39 "SR_CTAID.Z",
        Ntid = 40 "SR_NTID", CirQueueIncrMinusOne = 41 "SR_CirQueueIncrMinusOne", Nlatc = 42 "SR_NLATC",
        SharedWindowBase = 48 "SR_SWINLO", SharedWindowSize = 49 "SR_SWINSZ",
        SharedMemorySize = 50 "SR_SMEMSZ", SharedMemoryBanks = 51 "SR_SMEMBANKS",
        LocalWindowBase = 52 "SR_LWINLO", LocalWindowSize = 53 "SR_LWINSZ",
        LocalMemoryLowSize = 54 "SR_LMEMLOSZ", LocalMemoryHighOffset = 55 "SR_LMEMHIOFF",
        EqMask = 56 "SR_EQMASK", LtMask = 57 "SR_LTMASK", LeMask = 58 "SR_LEMASK",
        GtMask = 59 "SR_GTMASK", GeMask = 60 "SR_GEMASK", RegAlloc = 61 "SR_REGALLOC", ContextAddress = 62 "SR_CTXADDR",
        GlobalErrorStatus = 64 "SR_GLOBALERRORSTATUS", WarpErrorStatus = 66 "SR_WARPERRORSTATUS",
        WarpErrorStatusClear = 67 "SR_WARPERRORSTATUSCLEAR",
        PmHi0 = 72 "SR_PM_HI0", PmHi1 = 73 "SR_PM_HI1", PmHi2 = 74 "SR_PM_HI2", PmHi3 = 75 "SR_PM_HI3",
        PmHi4 = 76 "SR_PM_HI4", PmHi5 = 77 "SR_PM_HI5", PmHi6 = 78 "SR_PM_HI6", PmHi7 = 79 "SR_PM_HI7",
        ClockLow = 80 "SR_CLOCKLO", ClockHigh = 81 "SR_CLOCKHI",
        GlobalTimerLow = 82 "SR_GLOBALTIMERLO", GlobalTimerHigh = 83 "SR_GLOBALTIMERHI", HwTaskId = 96 "SR_HWTASKID",
        CircularQueueEntryIndex = 97 "SR_CIRCULARQUEUEENTRYINDEX",
        CircularQueueEntryAddressLow = 98 "SR_CIRCULARQUEUEENTRYADDRESSLOW",
        CircularQueueEntryAddressHigh = 99 "SR_CIRCULARQUEUEENTRYADDRESSHIGH",
    }

    /// How a trap handler ends.
    TrapReturn { Resume = 0 "", Terminate = 1 ".TERMINATE", FallThrough = 2 ".FALLTHROUGH", Preempted = 3 ".PREEMPTED" }

    /// What a breakpoint does.
    BreakpointMode {
        DrainIllegal = 0 ".DRAIN_ILLEGAL", Call = 1 ".CAL", Pause = 2 ".PAUSE", Trap = 3 ".TRAP",
        Interrupt = 4 ".INT", Drain = 5 ".DRAIN",
    }
}

instructions! {
    /// reads a system register.
    S2r "S2R" {
        forms R "1111000011001";
        syntax " {dest}, {register}";
        dest: Reg = DEST;
        register: SystemRegister = bits(20, 8);
    }

    /// reads a system register, with a fixed latency.
    Cs2r "CS2R" {
        forms R "0101000011001";
        syntax " {dest}, {register}";
        dest: Reg = DEST;
        register: SystemRegister = bits(20, 8);
    }

    /// nothing, or a performance counter's trigger.
    Nop "NOP" {
        forms R "0101000010110";
        syntax "{trigger?.TRIG}({condition=15}< {counters}>| CC{condition}<, {counters}>)";
        condition: ConditionCode = bits(8, 5);
        trigger: bool = bit(13);
        counters: u32 = bits(20, 16);
    }

    /// waits for scoreboards.
    Depbar "DEPBAR" {
        forms R "1111000011110";
        syntax "({counted=1}.LE SB{scoreboard:decimal}, {pending}<, {drained:set}>|< {drained:set}>)";
        counted: bool = bit(29);
        scoreboard: u8 = bits(26, 3);
        pending: u8 = bits(20, 6);
        drained: u8 = bits(0, 6);
        @reserved "scoreboard" if |i| i.counted() && i.scoreboard() > 5;
    }

    /// sets the warp's scheduling priority.
    Stp "STP" {
        forms R "1110111010100";
        syntax "{waits?.WAIT} {priority}";
        priority: u8 = bits(20, 8);
        waits: bool = bit(31);
    }

    /// the address of this instruction.
    Lepc "LEPC" {
        forms R "0101000011010";
        syntax " {dest}";
        dest: Reg = DEST;
    }

    /// a breakpoint or trap.
    Bpt "BPT" {
        forms R "111000111010";
        syntax "{mode}< {code}>";
        mode: BreakpointMode = bits(6, 3);
        code: u32 = bits(20, 20);
    }

    /// enables or disables interrupts.
    Ide "IDE" {
        forms R "111000111001";
        syntax "{disables!.EN} {code}";
        disables: bool = bit(5);
        code: u32 = bits(20, 16);
    }

    /// returns from a trap handler.
    Rtt "RTT" {
        forms R "111000110110";
        syntax "{mode}";
        mode: TrapReturn = bits(0, 2);
    }

    /// saves the active mask, and wakes every lane of each active quad.
    Sam "SAM" {
        forms R "111000110111";
        syntax "";
    }

    /// restores the active mask that `SAM` saved.
    Ram "RAM" {
        forms R "111000111000";
        syntax "";
    }

    /// reads the pointer of the reconvergence stack.
    Getcrsptr "GETCRSPTR" {
        forms R "111000101100";
        syntax " {dest}";
        dest: Reg = DEST;
    }

    /// writes the pointer of the reconvergence stack.
    Setcrsptr "SETCRSPTR" {
        forms R "111000101110";
        syntax " {a}";
        a: Reg = REG_A;
    }

    /// reads the address that backs local memory.
    Getlmembase "GETLMEMBASE" {
        forms R "111000101101";
        syntax " {dest}";
        dest: Reg = DEST;
    }

    /// writes the address that backs local memory.
    Setlmembase "SETLMEMBASE" {
        forms R "111000101111";
        syntax " {a}";
        a: Reg = REG_A;
    }
}
