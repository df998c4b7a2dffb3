//! The condition code.

use super::Translator;
use crate::error::Result;
use crate::frontend::maxwell::isa::ConditionCode;
use crate::ir::Value;

impl Translator<'_> {
    /// Whether the condition code passes a test.
    pub fn test_flags(&mut self, _condition: ConditionCode) -> Result<Value> {
        Err(self.unsupported("a test of the condition code"))
    }
}
