//! The tracer of the ptrace back end.

#![allow(dead_code, reason = "no probe is a breakpoint yet")]

use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::Tid;
use crate::error::Unwatchable;
use crate::procfs::Memory;
use crate::run::Run;

#[derive(Clone, Copy)]
pub struct Breakpoint {
    pub address: u64,
    pub original: u8,
    pub trampoline: u64,
}

/// `bytes` is 1, 2, 4 or 8, and `address` is aligned to it. Each stub is an address of code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Watchpoint {
    pub address: u64,
    pub bytes: u8,
    pub on_read: Option<u64>,
    pub on_write: Option<u64>,
}

#[derive(Default)]
pub struct Supervisor {}

fn unsupported<T>() -> Result<T, Unwatchable> {
    Err(Unwatchable::Ptrace(io::ErrorKind::Unsupported.into()))
}

impl Supervisor {
    pub fn set_breakpoints(&self, _: &Arc<Run>, _: Tid, _: &Memory, _: &[Breakpoint]) -> Result<(), Unwatchable> {
        unsupported()
    }

    pub fn watch(&self, _: &Arc<Run>, _: Tid, _: Watchpoint, _: Range<u64>) -> Result<bool, Unwatchable> {
        unsupported()
    }

    pub fn finish(&self) {}

    pub fn forget(&self, _: Tid, _: Range<u64>) {}

    pub fn write_jump(
        &self,
        _: &Arc<Run>,
        _: Tid,
        _: &Memory,
        _: Range<u64>,
        _: [u8; 5],
        _: u64,
    ) -> Result<bool, Unwatchable> {
        unsupported()
    }
}
