//! Tests of the `reglaze` command and its file readers.

mod check;
mod compile;
mod inspect;
mod ryujinx;
mod support;
mod yuzu;
