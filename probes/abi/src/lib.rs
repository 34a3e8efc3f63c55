//! Layouts that the injected runtime and the agent share.
//!
//! Any process of a traced family can write to the [`arena`], so neither side trusts what it reads there: it holds
//! numbers, never pointers, and each index is masked or checked.

#![no_std]

pub mod arena;
pub mod blocks;
pub mod budget;
pub mod call;
pub mod event;
pub mod hold;
pub mod ledger;
pub mod own_calls;
pub mod record;
pub mod rust;
pub mod seccomp;
pub mod timing;
pub mod unwind;

/// The size of a page of memory, in bytes.
pub const PAGE: usize = 4096;
/// Room for trampolines that is mapped just before the runtime. Libraries are nearby, and pages cost only once used.
pub const SPARE_BYTES: u64 = 1 << 20;
/// Multiplying by it mixes every bit of a word into the upper ones.
pub const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
