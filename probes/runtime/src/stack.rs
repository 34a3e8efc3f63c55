//! Taking a thread's stack.

use core::ops::ControlFlow;
use core::sync::atomic::Ordering::Relaxed;

use abi::PAGE;
use abi::arena::RING_WORDS;
use abi::call::Registers;
use abi::record::{Kind, MAX_FRAMES};
use abi::unwind::{Cursor, Rule};

use crate::process::{LAYOUT, arena};
use crate::ring::{Record, Sender};
use crate::{losses, process, sys, x86_64};

/// The most stack that is copied for the agent to unwind, in bytes.
pub const MOST_COPIED: u64 = 32 * 1024;
/// Likewise, when the thread waits for the rules and can ask again.
const MOST_SHOWN: u64 = 8 * 1024;
const PAGE_BYTES: u64 = PAGE as u64;

/// The return address, at a function's entry or exit.
#[inline]
pub fn caller(registers: &Registers) -> u64 {
    // SAFETY: there the stack pointer points at the return address.
    unsafe { (registers.rsp as *const u64).read() }
}

/// The first frame of a site's stack. `is_at_boundary` says whether the site is a function's entry or exit.
#[inline]
pub fn start(registers: &Registers, caller: u64, is_at_boundary: bool) -> Cursor {
    Cursor { pc: caller.wrapping_sub(1), sp: registers.rsp + 8 * u64::from(is_at_boundary), bp: registers.rbp }
}

pub struct Walker {
    frames: [u64; MAX_FRAMES],
    depth: usize,
    /// The frame at which the rules ran out, and how many words can be read from its `sp` on.
    stuck: Option<(Cursor, usize)>,
    /// Pages of this thread's stacks that were found readable.
    readable: [u64; 16],
    has_news: bool,
    /// Whether the last visit ended at a rule that the agent has yet to give.
    pub is_cut_short: bool,
    /// Whether its thread has had a held event, and so must get on even if the agent stalls.
    pub is_impatient: bool,
    /// While a probe within a function runs, an address just after the start of its instruction. Else 0.
    pub site: u64,
}

impl Walker {
    pub fn clear(&mut self) {
        (self.readable, self.site) = ([0; _], 0);
    }

    /// Walks from a function's entry or exit or from `site`, and returns how many words [`Self::push_to`] will push.
    pub fn walk(&mut self, registers: &Registers) -> usize {
        let (rules, layout) = (&arena().rules, LAYOUT.load(Relaxed));
        let mut next = Some(match self.site {
            0 => start(registers, caller(registers), true),
            site => start(registers, site, false),
        });
        (self.depth, self.stuck) = (0, None);
        while let (Some(frame), Some(slot)) = (next, self.frames.get_mut(self.depth)) {
            let Some(rule) = rules.get(layout, frame.pc) else {
                let words = readable_bytes(frame.sp, MOST_COPIED) as usize / 8;
                self.stuck = Some((frame, words));
                return 1 + self.depth + 3 + words;
            };
            *slot = frame.pc;
            self.depth += 1;
            next = rule.step(frame, |address| self.read(address, registers.rsp));
        }
        1 + self.depth
    }

    /// Shows each frame to `look` until that breaks off, and waits for any rule that it lacks. If the walk ends
    /// otherwise, the error has the stack pointer of a frame whose caller cannot be found, or none at the outermost.
    #[inline]
    pub fn visit<T>(
        &mut self,
        sender: Sender,
        start: Cursor,
        mut look: impl FnMut(Cursor, Rule) -> ControlFlow<T>,
    ) -> Result<T, Option<u64>> {
        /// Damaged signal frames can lead in a circle.
        const MOST_FRAMES: usize = 1 << 22;
        let (layout, mut frame) = (LAYOUT.load(Relaxed), start);
        self.is_cut_short = false;
        for _ in 0..MOST_FRAMES {
            let rule = arena().rules.get(layout, frame.pc).unwrap_or_else(|| self.ask(sender, layout, frame));
            if let ControlFlow::Break(found) = look(frame, rule) {
                return Ok(found);
            }
            let caller = rule.step(frame, |address| self.read(address, start.sp.wrapping_sub(1)));
            frame = caller.ok_or((rule != Rule::Outermost).then_some(frame.sp))?;
        }
        Err(Some(frame.sp))
    }

    #[cold]
    #[inline(never)]
    fn ask(&mut self, sender: Sender, layout: u32, frame: Cursor) -> Rule {
        if !arena().agent_is_alive() {
            return Rule::Outermost;
        }
        // A spared process makes do with a shorter stack sooner than wait for an agent that is behind.
        let patience = match process::is_spared() {
            true if !losses::has_room(sender, MOST_SHOWN as usize / 8) => return self.do_without(),
            true if sender.room() < RING_WORDS * 7 / 8 => 0,
            true => 2,
            false if self.is_impatient => 40,
            false => usize::MAX,
        };
        let words = readable_bytes(frame.sp, MOST_SHOWN) as usize / 8;
        if sender.ask_with(Kind::Unwind, 3 + words, patience, |record| push_copy(record, frame, words)).is_none() {
            return self.do_without();
        }
        self.has_news = true;
        arena().rules.get(layout, frame.pc).unwrap_or(Rule::Unknown)
    }

    fn do_without(&mut self) -> Rule {
        self.is_cut_short = true;
        Rule::Unknown
    }

    /// Whether the thread has been in code that it had no rules for, since this was last asked.
    pub fn take_news(&mut self) -> bool {
        core::mem::take(&mut self.has_news)
    }

    #[inline]
    fn read(&mut self, address: u64, in_use: u64) -> Option<u64> {
        let page = address / PAGE_BYTES;
        let known = &mut self.readable[page as usize % 16];
        if !address.is_multiple_of(8) || page == 0 {
            return None;
        }
        if page != in_use / PAGE_BYTES && page != *known {
            *known = sys::is_known_readable(address).then_some(page)?;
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
            push_copy(record, frame, words);
        }
    }
}

fn push_copy(record: &mut Record, frame: Cursor, words: usize) {
    record.extend(&[frame.pc, frame.sp, frame.bp]);
    // SAFETY: these words were just found readable.
    (0..words).for_each(|word| record.push(unsafe { (frame.sp as *const u64).add(word).read_unaligned() }));
}

/// How much of the stack from `start` on is worth copying, and can be.
#[cold]
fn readable_bytes(start: u64, most: u64) -> u64 {
    // C libraries put a thread's descriptor at the top of its stack.
    let most = most.min(x86_64::thread_pointer().wrapping_sub(start));
    let mut length = 0;
    while length < most && sys::is_known_readable(start.wrapping_add(length)) {
        length += PAGE_BYTES - start.wrapping_add(length) % PAGE_BYTES;
    }
    length.min(most)
}
