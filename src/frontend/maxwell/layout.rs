//! What a program declares about itself.

use super::header::Header;
use crate::error::Result;
use crate::guest::GuestState;
use crate::ir::{Layout, Stage};

pub(super) fn layout(stage: Stage, _header: &Header, _guest: &mut dyn GuestState) -> Result<Layout> {
    Ok(Layout::new(stage))
}
