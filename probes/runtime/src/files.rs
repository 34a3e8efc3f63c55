//! Locks on files. A lock is the first byte of its range, above a hash of the file's device and inode.

use core::ops::RangeInclusive;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};

use abi::call::{Operation, Registers, flock};
use abi::event::Source;
use abi::record::Kind;

use crate::held::Held;
use crate::seen::Chain;
use crate::thread::{self, Thread};
use crate::{locks, process, readable, sys, text};

const WHOLE_FILE: RangeInclusive<u64> = 0..=u64::MAX;

/// Until then a `close` costs no system call.
static HAS_LOCKED: AtomicBool = AtomicBool::new(false);
/// The latest descriptor through which a file was locked, above its hash.
static DESCRIPTORS: [AtomicU64; 256] = [const { AtomicU64::new(0) }; _];

#[unsafe(no_mangle)]
extern "C" fn rvtrace_lock_file(registers: &Registers, descriptor: u64, operation: Operation) {
    lock(registers, descriptor, operation, 0);
}

/// `request` points at a `struct flock`.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_lock_range(registers: &Registers, descriptor: u64, operation: Operation, request: u64) {
    let Some((kind, start, length)) = read_request(registers, request) else { return };
    match kind {
        flock::READ => lock(registers, descriptor, Operation(operation.0 | Operation::SHARED), start),
        flock::WRITE => lock(registers, descriptor, operation, start),
        flock::UNLOCK => unlock(registers, descriptor, operation, start..=start.saturating_add(length.wrapping_sub(1))),
        _ => {}
    }
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_unlock_file(registers: &Registers, descriptor: u64, operation: Operation) {
    unlock(registers, descriptor, operation, WHOLE_FILE);
}

/// Ends the holds of files that were closed with no probe, as by `dup2`.
pub fn drop_closed(held: &Held) {
    for slot in held.slots().iter().filter(|_| HAS_LOCKED.load(Relaxed)) {
        let Some(hold) = slot.hold() else { continue };
        let (file, latest) = (hold.lock as u32, DESCRIPTORS[hold.lock as u8 as usize].load(Relaxed));
        if latest != 0 && latest as u32 == file && file_of(latest >> 32) != Some(file) {
            slot.take_away(hold);
        }
    }
}

/// For timers: the lock that a request takes, or `unlocks`, from its first byte; or else 0. No request means byte 0.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_file_lock(registers: &Registers, descriptor: u64, request: u64, unlocks: u64) -> u64 {
    let lock = || {
        let is_meant = |&(kind, ..): &(u16, u64, u64)| (kind == flock::UNLOCK) == (unlocks != 0);
        let start = if request == 0 { 0 } else { read_request(registers, request).filter(is_meant)?.1 };
        Some(start.min(u32::MAX.into()) << 32 | u64::from(file_of(descriptor)?))
    };
    HAS_LOCKED.load(Relaxed).then(lock).flatten().unwrap_or(0)
}

/// Its kind, first byte and length, unless the first byte cannot be known.
fn read_request(registers: &Registers, request: u64) -> Option<(u16, u64, u64)> {
    let mut spare = [0_u64; 3];
    let spare = core::ptr::slice_from_raw_parts_mut(spare.as_mut_ptr().cast(), size_of_val(&spare));
    // SAFETY: the bytes are readable.
    let read = |at: *const u8| unsafe { at.cast::<[u64; 3]>().read_unaligned() };
    let [head, start, length] = readable::read(registers, request, spare, read)?;
    match (head >> 16) as u16 {
        flock::FROM_START => Some((head as u16, start, length)),
        _ => (length == 0).then_some((head as u16, 0, 0)),
    }
}

fn file_of(descriptor: u64) -> Option<u32> {
    sys::regular_file_id(descriptor, c"".as_ptr() as u64).map(abi::call::file_hash)
}

fn lock(registers: &Registers, descriptor: u64, operation: Operation, start: u64) {
    let Some(file) = file_of(descriptor) else { return };
    let start = start.min(u32::MAX.into());
    HAS_LOCKED.store(true, Relaxed);
    DESCRIPTORS[file as u8 as usize].store(descriptor << 32 | u64::from(file), Relaxed);
    thread::with(registers.rsp, |thread| {
        // A second request changes the mode of the first.
        end_holds(thread, file, operation, &(start..=start));
        thread.held.tidy();
        tell_name(thread, registers, file, descriptor);
    });
    locks::acquire_alone(registers, start << 32 | u64::from(file), operation);
}

fn unlock(registers: &Registers, descriptor: u64, operation: Operation, bytes: RangeInclusive<u64>) {
    let Some(file) = HAS_LOCKED.load(Relaxed).then(|| file_of(descriptor)).flatten() else { return };
    thread::with(registers.rsp, |thread| {
        // The lock is the file's or the process's, so any thread can end it.
        let is_held = end_holds(thread, file, operation, &bytes)
            || thread::all().filter(|other| end_holds(other, file, operation, &bytes)).count() > 0;
        thread.held.tidy();
        // Another file may have the inode by the next time.
        if is_held && bytes == WHOLE_FILE {
            thread.generations.advance(file.into());
        }
    });
}

/// Returns whether there were any.
fn end_holds(thread: &Thread, file: u32, operation: Operation, bytes: &RangeInclusive<u64>) -> bool {
    let holds = thread.held.slots().iter().filter_map(|slot| Some((slot, slot.hold()?)));
    let meant = holds.filter(|(_, it)| it.lock as u32 == file && it.operation.same_kind(operation));
    meant.filter(|(_, hold)| bytes.contains(&(hold.lock >> 32))).map(|(slot, hold)| slot.take_away(hold)).count() > 0
}

fn tell_name(thread: &mut Thread, registers: &Registers, file: u32, descriptor: u64) {
    let key = (u64::from(process::serial()) << 32 | u64::from(file)).wrapping_mul(abi::GOLDEN_RATIO);
    let (told, sender) = (Chain { key, stamp: thread.generations.of(file.into()) }, thread.sender());
    if thread.seen.contains(told) {
        return;
    }
    let path = text::read(&mut thread.texts, 0, registers, Source::Descriptor, descriptor).unwrap_or_default();
    let is_sent = sender.send_with(Kind::FileNamed, 1 + text::words_of(path), |record| {
        record.push(file.into());
        text::push(record, Some(path));
    });
    if is_sent {
        thread.seen.insert(told);
    }
}
