//! Taking a thread's stack.

use core::sync::atomic::Ordering::Relaxed;

use abi::PAGE;
use abi::call::Registers;
use abi::record::MAX_FRAMES;
use abi::unwind::Cursor;

use crate::process::{LAYOUT, arena};
use crate::ring::Record;
use crate::{sys, x86_64};

/// The most stack that is copied for the agent to unwind, in bytes.
const MOST_COPIED: u64 = 32 * 1024;
const PAGE_BYTES: u64 = PAGE as u64;

/// The return address, at a function's entry or exit.
#[inline]
pub fn caller(registers: &Registers) -> u64 {
    // SAFETY: there the stack pointer points at the return address.
    unsafe { (registers.rsp as *const u64).read() }
}

pub struct Walker {
    frames: [u64; MAX_FRAMES],
    depth: usize,
    /// The frame at which the rules ran out, and how many words can be read from its `sp` on.
    stuck: Option<(Cursor, usize)>,
    /// Pages of this thread's stacks that were found readable.
    readable: [u64; 16],
}

impl Walker {
    pub fn clear(&mut self) {
        self.readable = [0; _];
    }

    /// Walks from a function's entry or exit, and returns how many words [`Self::push_to`] will push.
    pub fn walk(&mut self, registers: &Registers) -> usize {
        let (rules, layout) = (&arena().rules, LAYOUT.load(Relaxed));
        let mut next = Some(Cursor { pc: caller(registers).wrapping_sub(1), sp: registers.rsp + 8, bp: registers.rbp });
        (self.depth, self.stuck) = (0, None);
        while let (Some(frame), Some(slot)) = (next, self.frames.get_mut(self.depth)) {
            let Some(rule) = rules.get(layout, frame.pc) else {
                let words = readable_bytes(frame.sp) as usize / 8;
                self.stuck = Some((frame, words));
                return 1 + self.depth + 3 + words;
            };
            *slot = frame.pc;
            self.depth += 1;
            next = rule.step(frame, |address| self.read(address, registers.rsp));
        }
        1 + self.depth
    }

    #[inline]
    fn read(&mut self, address: u64, in_use: u64) -> Option<u64> {
        let page = address / PAGE_BYTES;
        let known = &mut self.readable[page as usize % 16];
        if !address.is_multiple_of(8) || page == 0 {
            return None;
        }
        if page != in_use / PAGE_BYTES && page != *known {
            *known = sys::is_readable(address).then_some(page)?;
        }
        // SAFETY: the page is readable.
        Some(unsafe { (address as *const u64).read_volatile() })
    }

    pub fn is_stuck(&self) -> bool {
        self.stuck.is_some()
    }

    #[inline]
    pub fn push_to(&self, record: &mut Record) {
        record.push(self.depth as u64);
        self.frames.iter().take(self.depth).for_each(|&pc| record.push(pc));
        if let Some((frame, words)) = self.stuck {
            record.extend(&[frame.pc, frame.sp, frame.bp]);
            // SAFETY: these words were just found readable.
            (0..words).for_each(|word| record.push(unsafe { (frame.sp as *const u64).add(word).read_unaligned() }));
        }
    }
}

/// How much of the stack from `start` on is worth copying, and can be.
#[cold]
fn readable_bytes(start: u64) -> u64 {
    // C libraries put a thread's descriptor at the top of its stack.
    let most = MOST_COPIED.min(x86_64::thread_pointer().wrapping_sub(start));
    let mut length = 0;
    while length < most && sys::is_readable(start.wrapping_add(length)) {
        length += PAGE_BYTES - start.wrapping_add(length) % PAGE_BYTES;
    }
    length.min(most)
}

/// Whether a probe may load from an address: the eight bytes from there on, or as many as it needs.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_can_read(registers: &Registers, address: u64, bytes: u64) -> bool {
    let can_read = |at: u64| at / PAGE_BYTES == registers.rsp / PAGE_BYTES || sys::is_readable(at);
    let last = address.wrapping_add(bytes - 1);
    can_read(address) && (last / PAGE_BYTES == address / PAGE_BYTES || can_read(last))
}
