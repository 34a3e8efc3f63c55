//! The stacks that a thread has told the agent of, so that an event need only name one.
//!
//! A stack is the same as before if the same return addresses are in the same places, which takes one load a frame.
//! They are compared from the innermost, so each load is one that unwinding would make too.

use core::ops::ControlFlow::{Break, Continue};
use core::sync::atomic::Ordering::Relaxed;

use abi::event::{EVENT_FRAMES, STACK_SLOTS};
use abi::record::Kind;
use abi::unwind::{Cursor, Rule};

use crate::memory;
use crate::process::LAYOUT;
use crate::thread::Thread;

const WAYS: usize = 4;
const ADDRESS_BITS: u32 = 48;

#[repr(C, align(64))]
struct Known {
    /// 0 if the stack cannot be recognised.
    sp: u64,
    layout: u32,
    count: u32,
    /// Each is a return address, under the number of words from `sp` to just above it.
    frames: [u64; EVENT_FRAMES],
}

/// Made when the first is needed.
pub struct KnownStacks(*mut [[Known; WAYS]; STACK_SLOTS / WAYS]);

impl KnownStacks {
    /// For a new ring, whose reader knows none.
    pub fn forget(&mut self) {
        self.0 = core::ptr::null_mut();
    }
}

impl Known {
    #[inline(always)]
    fn is_at(&self, start: Cursor, layout: u32) -> bool {
        if (self.sp, self.frames[0], self.layout) != (start.sp, start.pc + 1, layout) {
            return false;
        }
        for &frame in self.frames.get(1..self.count as usize).unwrap_or_default() {
            let place = (start.sp as *const u64).wrapping_add((frame >> ADDRESS_BITS) as usize).wrapping_sub(1);
            // SAFETY: the frames before lead to this place.
            if (frame ^ unsafe { place.read_volatile() }) << (u64::BITS - ADDRESS_BITS) != 0 {
                return false;
            }
        }
        true
    }
}

/// The slot under which the agent has the stack that starts here.
#[inline(always)]
pub fn slot(thread: &mut Thread, start: Cursor) -> Option<usize> {
    if thread.known_stacks.0.is_null() {
        thread.known_stacks.0 = memory::allocate(1)?;
    }
    let index = ((start.pc ^ start.sp << 20).wrapping_mul(abi::GOLDEN_RATIO) >> 40) as usize % (STACK_SLOTS / WAYS);
    // SAFETY: the memory is this block's, for good.
    let (set, layout) = (unsafe { &mut (*thread.known_stacks.0)[index] }, LAYOUT.load(Relaxed));
    let way = set.iter().position(|known| known.is_at(start, layout));
    Some(index * WAYS + way.unwrap_or_else(|| tell(thread, set, index, start, layout)))
}

/// Returns the way of the set that it has put the stack in.
#[cold]
#[inline(never)]
fn tell(thread: &mut Thread, set: &mut [Known; WAYS], index: usize, start: Cursor, layout: u32) -> usize {
    let way = set.iter().position(|known| known.sp == 0).unwrap_or_else(|| thread.random() as usize) % WAYS;
    let (known, slot) = (&mut set[way], index * WAYS + way);
    let (sender, mut count, mut is_plain) = (thread.sender(), 0, true);
    known.sp = 0;
    let _ = thread.walker.visit(sender, start, |frame, rule| {
        let words = frame.sp.wrapping_sub(start.sp) / 8;
        is_plain &= rule != Rule::Signal && words >> (u64::BITS - ADDRESS_BITS) == 0;
        let Some(place) = known.frames.get_mut(count) else { return Break(()) };
        *place = words << ADDRESS_BITS | (frame.pc.wrapping_add(1) % (1 << ADDRESS_BITS));
        count += 1;
        Continue(())
    });
    is_plain &= !thread.walker.is_cut_short;
    if thread.walker.take_news() {
        thread.send_name();
    }
    sender.send_ordered(Kind::Stack, 1 + count, false, |record| {
        record.push(slot as u64);
        known.frames.iter().take(count).for_each(|frame| record.push((frame % (1 << ADDRESS_BITS)).wrapping_sub(1)));
    });
    (known.layout, known.count, known.sp) = (layout, count as u32, if is_plain { start.sp } else { 0 });
    way
}
