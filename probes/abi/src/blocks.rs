//! How the agent finds the locks that threads hold. It reads the runtime's private memory, and so costs a probe nothing.
//!
//! The runtime exports the head of its list of blocks as `threads`, the heads of the lists that a fork has left behind as
//! `left_behind`, and a word for each [`Offset`] as `block_offsets`.

/// How many lists a fork leaves behind: the blocks before the one that survives, and those after it.
pub const LISTS_LEFT_BEHIND: usize = 2;

/// Where something is in a thread's block, or in a slot of its stack of holds.
#[derive(Clone, Copy)]
pub enum Offset {
    /// The next block of the list, or 0.
    Next,
    /// Four bytes, which are 0 if the block is free.
    Id,
    /// Four bytes: the id that the thread knows itself by.
    Tid,
    /// Its [`Ring`](crate::arena::Ring).
    Ring,
    /// The slot below its oldest hold.
    Bottom,
    /// The slot of its newest hold.
    Top,
    /// The end of a slot.
    SlotEnd,
    /// A slot's lock.
    Lock,
    /// The return address of the call that took it.
    Caller,
    /// Four bytes: its [`Operation`](crate::call::Operation).
    Operation,
}

impl Offset {
    /// How many there are.
    pub const COUNT: usize = Self::Operation as usize + 1;
}
