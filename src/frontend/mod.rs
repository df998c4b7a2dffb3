//! Front ends: from a console's shader code to the IR.

pub mod maxwell;
