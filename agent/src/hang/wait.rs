//! Tells from a thread's `futex` call, and the memory around its word, which thread it waits for.
//!
//! The layouts are those of glibc and musl on x86-64. Anything may wait on a futex, so every field that can be checked is.

use libc::{FUTEX_LOCK_PI, FUTEX_LOCK_PI2, FUTEX_TID_MASK, FUTEX_WAIT, FUTEX_WAIT_BITSET, FUTEX_WAITERS};

use super::stack;
use crate::procfs::{Memory, SystemCall};
use crate::{Layout, Tid};

/// Bits of the kind of a glibc mutex. The others that it may have are for its type, a ceiling and elision.
const ROBUST: u32 = 16;
const INHERITS_PRIORITY: u32 = 32;
const KIND_BITS: u32 = 0x3f3;
/// Bits of the type of a musl mutex.
const MUSL_OWNED: u32 = 15;
const MUSL_INHERITS_PRIORITY: u32 = 8;
const MUSL_SHARED: u32 = 128;
/// Where glibc's descriptor of a thread has its id. A join waits on that, or in new versions on a state further on.
const GLIBC_THREAD_ID: u64 = 0x2d0;
/// No version's descriptor is smaller, or less aligned.
const GLIBC_DESCRIPTOR_BYTES: u64 = 0x700;
const GLIBC_DESCRIPTOR_ALIGNMENT: u64 = 32;
/// Where musl's has the word that a join waits on, and the id: in new versions, and in those with a second canary.
const MUSL_JOINS: [(u64, u64); 2] = [(56, 48), (64, 56)];
/// The frames of the C library around a wait take no more.
const LIBRARY_FRAME_BYTES: u64 = 512;

/// A `futex` call that waits.
#[derive(Clone, Copy)]
pub struct Futex {
    pub word: u64,
    pub operation: i32,
    pub expected: u32,
    /// Whether no other process can end the wait.
    pub is_private: bool,
    pub is_timed: bool,
}

/// What a futex belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Mutex(u64),
    /// One that is held for writing.
    Rwlock {
        address: u64,
        shared: bool,
    },
    /// The lock that one of glibc's streams points at.
    Stream(u64),
    /// The end of a thread.
    End,
    /// Nothing. The kernel has refused the thread a priority-inheriting mutex, since that would be a deadlock.
    Refused,
}

/// A wait that only one thread can end.
#[derive(PartialEq)]
pub struct Wait {
    pub word: Word,
    /// By the id that it knows itself by; 0 if it was refused.
    pub owner: Tid,
    /// Whether it is for one of glibc's mutexes that no death frees.
    pub is_plain_mutex: bool,
}

type Found = Option<(Word, u32)>;

impl Futex {
    pub fn of(call: &SystemCall) -> Option<Self> {
        let [flags, expected, timeout] = call.more_arguments;
        let (operation, is_private) =
            (flags as i32 & libc::FUTEX_CMD_MASK, flags as i32 & libc::FUTEX_PRIVATE_FLAG != 0);
        let waits = matches!(operation, FUTEX_WAIT | FUTEX_WAIT_BITSET | FUTEX_LOCK_PI | FUTEX_LOCK_PI2);
        let (word, expected, is_timed) = (call.first_argument, expected as u32, timeout != 0);
        (call.number == libc::SYS_futex && waits).then_some(Self { word, operation, expected, is_private, is_timed })
    }
}

impl Word {
    /// That of its lock.
    pub fn address(self) -> Option<u64> {
        if let Self::Mutex(address) | Self::Rwlock { address, .. } = self { Some(address) } else { None }
    }
}

impl Wait {
    pub fn of(call: &SystemCall, layout: &Layout, memory: &Memory) -> Option<Self> {
        let (Futex { word, operation, expected, is_private, .. }, reader) = (Futex::of(call)?, Reader(memory));
        let (found, owner) = match operation {
            FUTEX_LOCK_PI | FUTEX_LOCK_PI2 => {
                reader.glibc_mutex(word).or_else(|| reader.musl_mutex(word.wrapping_sub(4)))
            }
            // Most idle threads wait for a condition or a semaphore, and end here.
            _ if expected == 0 && word.wrapping_sub(call.stack_pointer) >= LIBRARY_FRAME_BYTES => None,
            _ if reader.words(word)? != [expected] => None,
            _ if expected == 0 => reader.refused_mutex(call, layout),
            _ => (reader.glibc_stream(word).or_else(|| reader.glibc_mutex(word)).filter(|_| operation == FUTEX_WAIT))
                .or_else(|| reader.musl_mutex(word.wrapping_sub(4)))
                .or_else(|| reader.glibc_rwlock(word))
                .or_else(|| reader.musl_join(word))
                .or_else(|| (!is_private).then(|| reader.glibc_join(word))?),
        }?;
        let is_plain = |[.., kind]: [u32; 5]| kind & (ROBUST | INHERITS_PRIORITY) == 0;
        let is_plain_mutex = found == Word::Mutex(word) && owner != 0 && reader.words(word).is_some_and(is_plain);
        Some(Self { word: found, owner: Tid(owner as i32), is_plain_mutex })
    }
}

struct Reader<'a>(&'a Memory);

impl Reader<'_> {
    fn words<const N: usize>(&self, address: u64) -> Option<[u32; N]> {
        let bytes = self.0.read(address, 4 * N).ok()?;
        Some(std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index])))
    }

    fn glibc_mutex(&self, address: u64) -> Found {
        let [lock, _, owner, users, kind] = self.words(address)?;
        let is_sound = address.is_multiple_of(4) && users > 0 && kind & !KIND_BITS == 0;
        // The low bits of a mutex with a ceiling are those of a plain one.
        let owner = match kind & (ROBUST | INHERITS_PRIORITY) {
            0 => (lock == 2 || kind & 64 != 0 && lock & 3 == 2).then_some(owner)?,
            _ => lock & FUTEX_TID_MASK,
        };
        is_sound.then_some((Word::Mutex(address), owner))
    }

    /// It has a count, which from 2.37 on leaves out the first hold, and then the descriptor of its owner.
    fn glibc_stream(&self, address: u64) -> Found {
        let [2, _, low, high] = self.words(address)? else { return None };
        let owner = Some(u64::from(high) << 32 | u64::from(low)).filter(|&it| self.is_descriptor(it))?;
        Some((Word::Stream(address), self.words::<1>(owner.wrapping_add(GLIBC_THREAD_ID))?[0]))
    }

    /// A thread's descriptor starts with its own address.
    fn is_descriptor(&self, address: u64) -> bool {
        self.0.read_number(address, 8).ok() == Some(address)
    }

    /// One of the normal type has no owner.
    fn musl_mutex(&self, address: u64) -> Found {
        let [kind, lock] = self.words(address)?;
        let is_sound = kind & MUSL_OWNED != 0 && kind & !(MUSL_OWNED | MUSL_SHARED) == 0;
        let is_waited_for = lock & FUTEX_WAITERS != 0 || kind & MUSL_INHERITS_PRIORITY != 0;
        (is_sound && is_waited_for).then_some((Word::Mutex(address), lock & FUTEX_TID_MASK))
    }

    /// The kernel refuses the wait that would close a circle of priority-inheriting mutexes. The C library then sleeps for
    /// ever on a word in its own frame, having forgotten the mutex.
    fn refused_mutex(&self, call: &SystemCall, layout: &Layout) -> Found {
        let is_library = |pc| layout.locate(pc).is_some_and(|(it, _)| it.module.c_library().is_some());
        let frames = stack::frames(stack::start(call), layout, self.0);
        let end = frames.iter().find(|frame| !is_library(frame.pc))?.sp;
        let is_its_own = call.first_argument < end && end.wrapping_sub(call.stack_pointer) <= LIBRARY_FRAME_BYTES;
        is_its_own.then_some((Word::Refused, 0))
    }

    /// Readers wait on its third word, and writers on its fourth.
    fn glibc_rwlock(&self, word: u64) -> Found {
        [(8, true), (12, false)].into_iter().find_map(|(offset, shared)| {
            let address = word.wrapping_sub(offset);
            let [readers, _, 1 | 3, 1 | 3, 0, 0, writer] = self.words(address)? else { return None };
            (readers & 3 == 3).then_some((Word::Rwlock { address, shared }, writer))
        })
    }

    fn musl_join(&self, word: u64) -> Found {
        MUSL_JOINS.into_iter().find_map(|(offset, id)| {
            let descriptor = Some(word.wrapping_sub(offset)).filter(|&it| self.is_descriptor(it))?;
            let [tid] = self.words(descriptor.wrapping_add(id))?;
            // An empty list starts with its own address too, but has it twice.
            let is_list = self.0.read_number(descriptor.wrapping_add(8), 8).ok()? == descriptor;
            (tid != 0 && !is_list).then_some((Word::End, tid))
        })
    }

    /// No other word of a descriptor is a shared futex. Its third word has its address again, and its second has not.
    fn glibc_join(&self, word: u64) -> Found {
        let nearest_first = (GLIBC_THREAD_ID..GLIBC_DESCRIPTOR_BYTES).filter_map(|offset| word.checked_sub(offset));
        let mut starts = nearest_first.filter(|start| start.is_multiple_of(GLIBC_DESCRIPTOR_ALIGNMENT));
        let descriptor = starts.find(|&start| {
            let is_own = |offset| self.0.read_number(start + offset, 8).ok() == Some(start);
            is_own(0) && is_own(16) && !is_own(8)
        })?;
        Some((Word::End, self.words::<1>(descriptor + GLIBC_THREAD_ID)?[0]))
    }
}

/// Whether an address is that of the glibc stream which has this lock.
pub fn is_stream_of(lock: u64, address: u64, memory: &Memory) -> bool {
    const LOCK_POINTER: u64 = 0x88;
    memory.read_number(address.wrapping_add(LOCK_POINTER), 8).ok() == Some(lock)
}
