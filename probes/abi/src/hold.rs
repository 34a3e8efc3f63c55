//! How a thread waits at an event for the agent's verdict.

/// The program's registers where a thread waits: the sixteen general ones in DWARF's order, and then `rip`.
pub type Context = [u64; 17];

/// The events that a probe has sent, and that the agent keeps back until the probe has no more.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Group {
    /// How many.
    pub events: u32,
    /// Not 0 if the thread must wait for the verdict on them.
    pub waits: u32,
}

/// How the work that follows a site can be left undone.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// It cannot.
    None,
    /// The function returns at once, with a result.
    Return,
    /// Likewise with none. Its callers may count on it to leave `rax` alone.
    ReturnNothing,
    /// The `syscall` instruction is passed over.
    SkipSystemCall,
}
