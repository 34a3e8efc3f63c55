//! An attached process never waits for room in a ring, and a service only within its allowance. What does not fit is
//! counted, and before any later record that could be misjudged without it, some thread sends a gap.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};

use abi::event::LONGEST_TEXT;
use abi::record::{Kind, MAX_FRAMES, PREFIX_WORDS};

use crate::process::{self, arena};
use crate::ring::Sender;
use crate::seen::{self, Chain};
use crate::thread::Thread;
use crate::{allowance, stack};

/// Room that only the starts and ends of threads, and [`Kind::WentOn`], may use.
const RESERVE: usize = 1024;
/// Enough for an event with its gap, its thread's start and name, its stack, and a request for unwind rules.
const EVENT_WORDS: usize = 2048;
const GAP_WORDS: usize = PREFIX_WORDS + 1;

/// As [`abi::arena::Header::untold`], for the records of this process's locks and threads.
static LOCKS_UNTOLD: AtomicU64 = AtomicU64::new(0);

/// Whether an event with this many strings can be sent whole.
#[inline(never)]
pub fn admit_event(thread: &mut Thread, texts: usize) -> bool {
    let (header, sender) = (arena(), thread.sender());
    if !finds_room(sender, EVENT_WORDS + texts * (PREFIX_WORDS + 2 + LONGEST_TEXT / 8)) {
        header.untold.fetch_max(header.dropped_events.fetch_add(1, SeqCst).wrapping_add(1), SeqCst);
        return false;
    }
    if thread.is_unannounced {
        thread.announce();
    }
    tell(sender, Kind::EventGap, &header.untold);
    true
}

/// Whether a record of locks or threads can be sent.
#[inline(never)]
pub fn admit(sender: Sender, kind: Kind, words: usize) -> bool {
    let is_vital = matches!(kind, Kind::ProcessStarted | Kind::ThreadStarted | Kind::ThreadEnded | Kind::WentOn);
    let fits = allowance::finds_room(sender, GAP_WORDS + PREFIX_WORDS + words + if is_vital { 0 } else { RESERVE });
    match kind {
        // These are sent again.
        Kind::ThreadStarted | Kind::ThreadNamed | Kind::ProcessStarted => {}
        // It only saves the agent a wait.
        Kind::ChildBorn => {}
        Kind::WentOn if !fits => process::count_lost_event(),
        _ if !fits => _ = LOCKS_UNTOLD.fetch_max(count_record(), SeqCst),
        _ if tell(sender, Kind::LockGap, &LOCKS_UNTOLD) => seen::Table::present().forget(),
        _ => {}
    }
    fits
}

/// Whether a dependency can be sent, with so many words before its stack. If not, it is tried each time that it comes
/// up, and counted the first. No verdict rests on the absence of one, so it needs no gap.
pub fn admit_dependency(thread: &Thread, chain: Chain, words: usize) -> bool {
    let fits = finds_room(thread.sender(), words + MAX_FRAMES + stack::MOST_COPIED as usize / 8 + EVENT_WORDS);
    let counted = Chain { key: !chain.key, ..chain };
    if !fits && !thread.seen.contains(counted) {
        thread.seen.insert(counted);
        count_record();
    }
    fits
}

pub fn has_room(sender: Sender, words: usize) -> bool {
    sender.room() >= RESERVE + words
}

/// Likewise, after any wait that the thread can afford.
pub fn finds_room(sender: Sender, words: usize) -> bool {
    allowance::finds_room(sender, RESERVE + words)
}

pub fn count_record() -> u64 {
    arena().dropped_records.fetch_add(1, Relaxed).wrapping_add(1)
}

/// Sends a gap if one is due. It is in the ring before other threads can learn that it is due no longer.
#[inline]
fn tell(sender: Sender, kind: Kind, untold: &AtomicU64) -> bool {
    let count = untold.load(SeqCst);
    if count != 0 {
        sender.send_ordered(kind, 1, true, |record| record.push(count));
        let _ = untold.compare_exchange(count, 0, SeqCst, Relaxed);
    }
    count != 0
}
