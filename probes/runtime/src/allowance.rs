//! A thread of a service may wait a little for room in its ring, so that a burst, as at its start, loses nothing.

use core::sync::atomic::Ordering::{Acquire, Relaxed};

use crate::ring::{self, Sender};
use crate::{process, surroundings};

/// A whole allowance, in nanoseconds.
const WHOLE: u64 = 100_000_000;
/// A shorter wait would cost more than it lets the agent do.
const LEAST: u64 = 1_000_000;
/// Time that was spent waiting takes this many times as long to earn back.
const PRICE: u64 = 100;

/// Whether the ring has room for `words`, after a wait if the thread can afford one.
#[inline]
pub fn finds_room(sender: Sender, words: usize) -> bool {
    sender.room() >= words || process::is_service() && wait_for_room(sender, words)
}

#[cold]
#[inline(never)]
fn wait_for_room(sender: Sender, words: usize) -> bool {
    let (ring, now) = (sender.ring, surroundings::now());
    let debt = ring.allowance_whole_at.load(Relaxed).saturating_sub(now);
    let allowed = WHOLE.saturating_sub(debt / PRICE);
    if allowed < LEAST || !process::arena().agent_is_alive() {
        return false;
    }
    let (reader, mut waited) = (&ring.reader.0, 0);
    while waited < allowed {
        let tail = reader.tail.load(Acquire);
        if sender.room() >= words || ring::wait_for_reader(ring, tail, allowed - waited).is_none() {
            break;
        }
        // The clock also runs while the process is stopped, and may be forbidden.
        waited =
            surroundings::now().checked_sub(now).filter(|&time| time > 0).map_or(allowed, |time| time.min(allowed));
    }
    ring.allowance_whole_at.store(now + debt + waited * PRICE, Relaxed);
    sender.room() >= words
}
