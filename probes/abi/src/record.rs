//! The records in a ring. Each is a [`Head`], a sequence number, and the words that its [`Kind`] lists.
//!
//! A *hold* is three words: a lock's address, the return address of the call that took it, and
//! `operation << 32 | stamp`. A *stack* is a count, that many code addresses, and, if the runtime lacked a rule to go
//! further, the `pc`, `sp` and `bp` at which it stopped and a copy of the stack from that `sp` on.

/// The words of a record before its own.
pub const PREFIX_WORDS: usize = 2;
/// The words of a hold.
pub const HOLD_WORDS: usize = 3;
/// The most words in a record. One that is longer than a ring is streamed through it.
pub const MAX_WORDS: usize = (1 << 22) - 1;
/// The most frames in a stack.
pub const MAX_FRAMES: usize = 64;

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What a record says.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($(#[$doc])* $name,)* }

        const KINDS: &[Kind] = &[$(Kind::$name,)*];
    };
}

kinds! {
    /// The pid and the parent's as the process knows them, the layout that it inherited, and the time.
    ProcessStarted,
    /// The child's thread id.
    Spawned,
    /// The tid and pid as the thread knows them, and the time.
    ThreadStarted,
    /// Sixteen bytes, padded with zeros.
    ThreadNamed,
    /// The thread pointer, then holds.
    ThreadEnded,
    /// A thread pointer.
    Joined,
    /// A barrier's address.
    Arrived,
    /// A barrier's address.
    Departed,
    /// A count of holds, those holds with the wanted lock last, and a stack.
    Dependency,
    /// A hold that stands for the lock and the call.
    LockCreated,
    /// As `LockCreated`.
    LockDestroyed,
    /// The id of the thread that holds the lock or 0, its hold, and a stack.
    UnlockUnowned,
    /// As `UnlockUnowned`.
    DestroyLocked,
    /// A request: the tid as the thread knows it, and the address mapped on the agent's last answer, or 0.
    ModulesChanged,
    /// A request: the tid as the thread knows it, the address of the path, whether the file is set-id, and the
    /// process's [`Filters`](crate::seccomp::Filters).
    Exec,
    /// A [`Tag`](crate::event::Tag), perhaps the time, and the values.
    Event,
    /// A string of the next event: its length, and its bytes in one word more than they fill.
    Text,
    /// The holds of the thread at its next event, oldest first.
    Holds,
    /// A slot, and the code addresses of the stack that events mean by it from now on.
    Stack,
    /// A request for unwind rules: a `pc`, `sp` and `bp`, and a copy of the stack from that `sp` on.
    Unwind,
    /// A request for a probe: the tid as the thread knows it, a return address, and an address as for `ModulesChanged`.
    ReturnAddress,
    /// How many events the family has dropped so far.
    EventGap,
    /// The process has dropped a record of its locks or threads. How many the family had dropped by then.
    LockGap,
    /// No words. The thread releases a lock that it took before the attachment.
    HeldFromBefore,
    /// The thread has given up a request, since the agent was stopped, or is a fork of a process that has given up one for
    /// probes. Whether it was an `Exec`.
    WentOn,
    /// For the profile: the nanoseconds of a wait, its hold, and the stack at its end.
    LongWait,
    /// As `LongWait`, for a hold.
    LongHold,
    /// A ticket for the `fork` that the thread is about to call.
    Forking,
    /// The ticket of the `fork` that made this process.
    Forked,
    /// The pid of a child that has ended, as the process knows it.
    Awaited,
    /// The hash by which holds know a file, and its path as in `Text`.
    FileNamed,
    /// A request to look up which memory the process shares: the tid as the thread knows it, and an address or 0.
    Mappings,
    /// A request for leave to begin the wait of the `Dependency` before it. No words.
    Pause,
    /// As `Event`, but it happens only with the `Verdict` or `Unheld` that counts it.
    HeldEvent,
    /// A request: how many of the ring's latest held events it is for, whether their call can be refused, and a
    /// [`Context`](crate::hold::Context).
    Verdict,
    /// How many of the ring's latest held events have happened without a verdict.
    Unheld,
    /// A request for leave to end the process: the tid as the thread knows it.
    Exiting,
    /// The pid that `fork` has returned to a parent.
    ChildBorn,
}

/// The first word of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    /// What it says.
    pub kind: Kind,
    /// Its length, prefix included.
    pub words: usize,
    /// The thread, numbered from 1 in its process.
    pub thread: u32,
}

impl Head {
    /// The word that stands for it.
    #[inline]
    pub fn encode(self) -> u64 {
        self.kind as u64 | (self.words as u64) << 8 | u64::from(self.thread) << 32
    }

    /// The head of another record of this kind and thread, if a word stands for one. Its length is unchecked.
    #[inline]
    pub fn sibling(self, word: u64) -> Option<Self> {
        let words = (word as u32 >> 8) as usize;
        (Self { words, ..self }.encode() == word).then_some(Self { words, ..self })
    }

    /// The head that a word stands for, if any.
    #[inline]
    pub fn decode(word: u64) -> Option<Self> {
        let words = (word as u32 >> 8) as usize;
        let kind = *KINDS.get(usize::from(word as u8))?;
        (PREFIX_WORDS..=MAX_WORDS).contains(&words).then_some(Self { kind, words, thread: (word >> 32) as u32 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heads_round_trip_and_nonsense_is_refused() {
        for &kind in KINDS {
            let head = Head { kind, words: MAX_WORDS, thread: u32::MAX };
            assert_eq!(Head::decode(head.encode()), Some(head));
        }
        assert_eq!(Head::decode(0), None);
        assert_eq!(Head::decode(u64::MAX), None);
    }
}
