//! What probes know of Rust's locks.

use crate::call::Operation;

/// Probes remember where locks are to within so many bytes. The end of a lock is the end of all in its granule.
pub const GRANULE: u64 = 8;
/// Marks the address of a `thread::scope`. A thread "arrives" there before it creates one of the scope's, and "joins" it
/// as it starts to wait for them all.
pub const SCOPE: u64 = 1 << 63;

/// Such operations are in no function, so they have the highest numbers of one to say this.
const FIRST_FUNCTION: u16 = Operation::FUNCTIONS - 3;
/// Set in [`Operation::function`] where [`LockWord::is_byte`].
pub const IS_BYTE: u16 = 1;
/// Likewise for [`LockWord::may_change_threads`].
pub const MAY_CHANGE_THREADS: u16 = 2;

/// A lock that is one atomic word, whose start is zero while it is free.
#[derive(Clone, Copy)]
pub struct LockWord {
    /// Whether it has one byte, and not at least four.
    pub is_byte: bool,
    /// Whether a guard may be sent to another thread.
    pub may_change_threads: bool,
}

impl LockWord {
    /// The bits that all operations on one have.
    pub const MARK: u32 = (FIRST_FUNCTION as u32) << 16;

    /// That of an operation, if it is on one.
    pub fn of(operation: Operation) -> Option<Self> {
        let has = |flag| operation.function() & flag != 0;
        (operation.0 & Self::MARK == Self::MARK)
            .then(|| Self { is_byte: has(IS_BYTE), may_change_threads: has(MAY_CHANGE_THREADS) })
    }

    /// What its operations have for a function.
    pub fn as_function(self) -> u16 {
        FIRST_FUNCTION | (u16::from(self.is_byte) * IS_BYTE) | (u16::from(self.may_change_threads) * MAY_CHANGE_THREADS)
    }
}

/// What `malloc`'s word before a piece of memory says of its size. Another allocator may have taken glibc's place.
pub mod chunk {
    /// The bits of the word that are no part of the size.
    pub const FLAGS: u64 = 15;
    /// How much of the size is not the program's.
    pub const OVERHEAD: u64 = 8;
    /// A larger size is taken for something else.
    pub const LARGEST: u64 = 1 << 26;
    /// What stands in for a size that is not known.
    pub const GUESS: u64 = 256;
}
