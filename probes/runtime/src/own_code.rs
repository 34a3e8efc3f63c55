//! Where the runtime and the trampolines are.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU64, AtomicUsize};

use abi::SPARE_BYTES;

use crate::{process, surroundings, sys};

/// The vDSO is smaller.
const VDSO_BYTES: u64 = 16 << 10;

/// The starts and lengths of the room that has been mapped for trampolines. Each serves many modules.
static ROOMS: [[AtomicU64; 2]; 128] = [const { [AtomicU64::new(0), AtomicU64::new(0)] }; _];
static ROOM_COUNT: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    /// The linker puts it at the start of the image.
    static __ehdr_start: u8;
}

pub fn note_room(start: u64, length: u64) {
    if let Some(room) = ROOMS.get(ROOM_COUNT.fetch_add(1, Relaxed)) {
        room[0].store(start, Relaxed);
        room[1].store(length, Relaxed);
    }
}

/// Whether a thread with these registers may be inside a probe. The runtime calls the vDSO, and `__errno_location`,
/// which has no frame.
pub fn is_running(code: u64, stack: u64) -> bool {
    // SAFETY: the kernel calls it readable.
    let caller =
        || (stack.is_multiple_of(8) && sys::is_known_readable(stack)).then(|| unsafe { *(stack as *const u64) });
    let is_in_errno = code.wrapping_sub(surroundings::errno_location()) < 32;
    has(code) || code.abs_diff(surroundings::clock()) < VDSO_BYTES || is_in_errno && caller().is_some_and(has)
}

fn has(address: u64) -> bool {
    // The first trampolines lie before the image, whose data follows its code.
    let first = (&raw const __ehdr_start as u64).wrapping_sub(SPARE_BYTES)..&raw const process::SETTINGS as u64;
    let is_within = |[start, length]: &[AtomicU64; 2]| address.wrapping_sub(start.load(Relaxed)) < length.load(Relaxed);
    first.contains(&address) || ROOMS.iter().any(is_within)
}
