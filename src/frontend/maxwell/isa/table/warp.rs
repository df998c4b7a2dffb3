//! Operations among the threads of a warp or a block.

use super::prelude::*;

modifiers! {
    /// What `VOTE` asks of the active threads.
    VoteMode { All = 0 ".ALL", Any = 1 ".ANY", Equal = 2 ".EQ" }

    /// What `VOTE.VTG` decides about a primitive.
    CullMode { Reject = 0 ".R", Accept = 1 ".A", RejectAccept = 2 ".RA" }

    /// How `SHFL` finds the lane that it reads.
    ShuffleMode { Index = 0 ".IDX", Up = 1 ".UP", Down = 2 ".DOWN", Butterfly = 3 ".BFLY" }

    /// What a thread does at a barrier.
    BarrierOp { Sync = 0 ".SYNC", Arrive = 1 ".ARV", Reduce = 2 ".RED", Scan = 3 ".SCAN", SyncAll = 4 ".SYNCALL" }

    /// What a barrier makes of its threads' predicates.
    BarrierReduction { Count = 0 ".POPC", All = 1 ".AND", Any = 2 ".OR", Unused = 3 "" }

    /// The barrier state that `B2R` and `R2B` move.
    BarrierState { Barrier = 0 "", Result = 1 ".RESULT", Warp = 2 ".WARP" }
}

instructions! {
    /// the mask of the active threads for which `pred` holds, and their verdict.
    Vote "VOTE" {
        forms R "0101000011011";
        syntax "{mode} <{dest}, >{dest_pred}, {pred}";
        dest: Reg = DEST;
        dest_pred: Pred = plain_pred(45);
        pred: Pred = pred(39);
        mode: VoteMode = bits(48, 2);
    }

    /// the vote on culling that follows a vertex shader's position.
    VoteVtg "VOTE" {
        forms R "0101000011100";
        syntax ".VTG{mode} {tests}";
        tests: u32 = bits(20, 28);
        mode: CullMode = bits(48, 2);
    }

    /// `a` of another lane. `bounds` has the clamp in bits 0 to 4, and the segment mask in bits 8 to 12.
    Shfl "SHFL" {
        forms R "1110111100010";
        syntax "{mode} {in_range}, {dest}, {a}, {lane}, {bounds}";
        dest: Reg = DEST;
        in_range: Pred = plain_pred(48);
        a: Reg = REG_A;
        lane: Operand = REG_B, (bit 28) => immediate(bits(20, 5));
        bounds: Operand = REG_C, (bit 29) => immediate(bits(34, 13));
        mode: ShuffleMode = bits(30, 2);
    }

    /// one of the block's sixteen barriers.
    Bar "BAR" {
        forms R "1111000010101";
        syntax "{op}({op=4}{pred=7}{threads_register=255}|({op=2}{reduction}|) {barrier}"
            "({op=0,2}{threads=#0}|, {threads})({op=0,1}{pred=7}|, {pred}))";
        barrier: Operand = REG_A, (bit 44) => immediate(REG_A);
        /// How many threads take part, or zero for all.
        threads: Operand = REG_B, (bit 43) => immediate(bits(20, 12));
        /// The register that `threads` names unless it is an immediate.
        threads_register: Reg = REG_B;
        pred: Pred = pred(39);
        op: BarrierOp = bits(32, 3);
        reduction: BarrierReduction = bits(35, 2);
        @reserved "reduction" if |i| i.op() == BarrierOp::Reduce && i.reduction() == BarrierReduction::Unused;
        @reserved "pred" if |i| !matches!(i.op(), BarrierOp::Reduce | BarrierOp::Scan) && i.pred() != Pred::TRUE;
        @reserved "threads" if |i| i.op() == BarrierOp::SyncAll && !i.threads_register().is_zero();
    }

    /// reads a barrier's state, or the result of the last reduction.
    B2r "B2R" {
        forms R "1111000010111";
        syntax "{state} {dest}({state=0}, {barrier}|{state=1}{barrier=255}<, {dest_pred}>|{barrier=255})";
        dest: Reg = DEST;
        dest_pred: Pred = plain_pred(45);
        barrier: u8 = REG_A;
        state: BarrierState = bits(32, 2);
        @reserved "barrier" if |i| i.state() != BarrierState::Barrier && i.barrier() != 255;
    }

    /// restores a barrier's state.
    R2b "R2B" {
        forms R "1111000011000";
        syntax "{state} {barrier}, {b}";
        b: Reg = REG_B;
        barrier: u8 = bits(28, 4);
        state: BarrierState = bits(32, 2);
    }
}
