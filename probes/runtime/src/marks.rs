//! Where the Rust locks are that the agent knows of, so that freeing their memory can end them.
//!
//! Each granule of memory has a bit, in a table for its region that is made with the region's first mark.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU64};

use abi::PAGE;
use abi::call::{Operation, Registers};
use abi::record::Kind;
use abi::rust::{GRANULE, chunk};

use crate::held::Hold;
use crate::thread::{self, Thread};
use crate::x86_64::give_up;
use crate::{memory, process};

const REGION_BITS: u32 = 28;
const REGIONS: usize = 1 << (47 - REGION_BITS);
/// How much memory a word of bits stands for.
const SPAN: u64 = 64 * GRANULE;
const WORDS: usize = (1 << REGION_BITS) / SPAN as usize;

type Directory = AtomicPtr<AtomicPtr<AtomicU64>>;

#[unsafe(export_name = "rvtrace_marks")]
static DIRECTORY: Directory = AtomicPtr::new(core::ptr::null_mut());

/// The table at a pointer, which is made if there is none.
fn table<T>(pointer: &AtomicPtr<T>, count: usize) -> Option<*mut T> {
    let known = pointer.load(Acquire);
    if !known.is_null() {
        return Some(known);
    }
    let new = memory::allocate(count)?;
    Some(pointer.compare_exchange(known, new, AcqRel, Acquire).map_or_else(|other| other, |_| new))
}

#[inline(always)]
fn region_of(address: u64) -> usize {
    (address >> REGION_BITS) as usize % REGIONS
}

/// The word that has the bit of an address, unless its region has no marks.
#[inline(always)]
fn word_of(directory: &Directory, address: u64) -> Option<&'static AtomicU64> {
    let regions = Some(directory.load(Acquire)).filter(|regions| !regions.is_null())?;
    // SAFETY: tables are never unmapped, and the indices lie within them.
    unsafe {
        let words = Some((*regions.add(region_of(address))).load(Acquire)).filter(|words| !words.is_null())?;
        Some(&*words.add((address / SPAN) as usize % WORDS))
    }
}

#[inline(always)]
fn bit_of(address: u64) -> u64 {
    address / GRANULE % 64
}

pub fn set(lock: u64) {
    // SAFETY: the index lies within the directory.
    let made = table(&DIRECTORY, REGIONS).and_then(|regions| table(unsafe { &*regions.add(region_of(lock)) }, WORDS));
    match made.and_then(|_| word_of(&DIRECTORY, lock)) {
        Some(word) => _ = word.fetch_or(1 << bit_of(lock), Relaxed),
        None => process::count_lost_event(),
    }
}

/// Ends the locks in the granule of an address.
pub fn end_granule(thread: &Thread, address: u64, operation: Operation) {
    let first = address - address % GRANULE;
    (0..GRANULE).for_each(|offset| thread.generations.advance(first + offset));
    thread.send(Kind::LockDestroyed, &Hold { lock: first, caller: 0, stamp: 0, operation }.words());
}

/// Gives up unless some memory is small and surely has no marks.
#[inline(always)]
fn pass_if_unmarked(start: u64, directory: &Directory, bytes: u64) {
    let last = start.wrapping_add(bytes).wrapping_sub(1);
    let bits = |address| word_of(directory, address).map_or(0, |word| word.load(Relaxed));
    let (from_start, up_to_last) = (u64::MAX << bit_of(start), u64::MAX >> (63 - bit_of(last)));
    let marks = match (last / SPAN).wrapping_sub(start / SPAN) {
        0 => bits(start) & from_start & up_to_last,
        1 => bits(start) & from_start | bits(last) & up_to_last,
        _ => directory.load(Relaxed) as u64,
    };
    if marks != 0 {
        give_up();
    }
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_fast_end_locks_in(start: u64, directory: &Directory, bytes: u64) {
    pass_if_unmarked(start, directory, bytes);
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_fast_end_locks_in_chunk(start: u64, directory: &Directory) {
    pass_if_unmarked(start, directory, chunk_bytes(start));
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_end_locks_in(registers: &Registers, start: u64, operation: Operation, bytes: u64) {
    let (mut address, end) = (start, start.saturating_add(bytes).min((REGIONS as u64) << REGION_BITS));
    while address < end {
        let Some(word) = word_of(&DIRECTORY, address) else {
            address = (address | ((1 << REGION_BITS) - 1)) + 1;
            continue;
        };
        let region_end = end.min((address | ((1 << REGION_BITS) - 1)) + 1);
        // SAFETY: these words are all of one region.
        let words = unsafe {
            core::slice::from_raw_parts(
                word.as_ptr().cast::<AtomicU64>(),
                ((region_end - 1) / SPAN - address / SPAN) as usize + 1,
            )
        };
        let Some((skipped, word)) = words.iter().enumerate().find(|(_, word)| word.load(Relaxed) != 0) else {
            address = region_end;
            continue;
        };
        address = address.max((address / SPAN + skipped as u64) * SPAN);
        let (first, next) = (address - address % SPAN, (address | (SPAN - 1)) + 1);
        let inside = u64::MAX << bit_of(address) & u64::MAX >> (63 - bit_of(next.min(end) - 1));
        let mut ended = if word.load(Relaxed) & inside == 0 { 0 } else { word.fetch_and(!inside, Relaxed) & inside };
        while ended != 0 {
            let granule = first + u64::from(ended.trailing_zeros()) * GRANULE;
            thread::with(registers.rsp, |thread| end_granule(thread, granule, operation));
            ended &= ended - 1;
        }
        address = next;
    }
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_end_locks_in_chunk(registers: &Registers, start: u64, operation: Operation) {
    rvtrace_end_locks_in(registers, start, operation, chunk_bytes(start));
}

/// The size of what the program passes to `free`.
#[inline(always)]
fn chunk_bytes(start: u64) -> u64 {
    if start < PAGE as u64 || start % (PAGE as u64) < chunk::OVERHEAD {
        return chunk::GUESS;
    }
    // SAFETY: the word is on the same page as memory that the program has allocated.
    let word = unsafe { ((start - chunk::OVERHEAD) as *const u64).read_unaligned() };
    Some((word & !chunk::FLAGS).wrapping_sub(chunk::OVERHEAD)).filter(|&it| it < chunk::LARGEST).unwrap_or(chunk::GUESS)
}
