//! The records and requests that the programs send the agent. Ids of tasks are as rvtrace sees them.

use super::Realm;

macro_rules! codes {
    ($(#[$doc:meta])* $name:ident { $($(#[$own:meta])* $code:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$own])* $code,)* }

        impl $name {
            /// The one that a [`Prefix`] has, if any.
            pub fn of(prefix: Prefix) -> Option<Self> {
                [$(Self::$code,)*].get(usize::from(prefix.code)).copied()
            }
        }
    };
}

codes! {
    /// What a record says after its [`Prefix`]. Holds are as in [`abi::record`]. *Frames* are the rest of the record:
    /// return addresses in the kernel, and then addresses inside the program's calls.
    Said {
        /// The thread pointer, and sixteen bytes of name. It comes again when the name has changed.
        Thread,
        /// The thread pointer of a thread that is about to be made.
        Spawned,
        /// The thread pointer, and the count of the holds that came before.
        ThreadEnded,
        /// The process has begun another program: sixteen bytes of name.
        Exec,
        /// A hold, for a later record.
        Hold,
        /// As [`abi::record::Kind::Text`], for a later record.
        Text,
        /// A `pc`, `sp` and `bp`, and [`COPIED_PAGES`](super::COPIED_PAGES) of stack.
        Unwind,
        /// A tag, perhaps the time, the values, perhaps the count of the holds that came before, and frames.
        Event,
        /// The count of the holds that came before, of which the last is wanted, and frames.
        Dependency,
        /// The tid of the holder or 0, its hold, and frames.
        UnlockUnowned,
        /// As `UnlockUnowned`.
        DestroyLocked,
        /// A hold that stands for the lock and the call.
        LockCreated,
        /// As `LockCreated`.
        LockDestroyed,
        /// The thread releases a lock that it took unseen.
        HeldFromBefore,
        /// A thread pointer.
        Joined,
        /// A barrier's address.
        Arrived,
        /// A barrier's address.
        Departed,
        /// A [span](abi::timing) of the profile, and frames.
        LongWait,
        /// As `LongWait`.
        LongHold,
        /// A ticket for the `fork` that the thread is about to call.
        Forking,
        /// The pid of a child that has ended, as the process knows it.
        Awaited,
        /// The hash by which holds know a file. Its path came before.
        FileNamed,
    }
}

codes! {
    /// What a thread asks for. Three words follow the [`Prefix`].
    Ask {
        /// Probes in what the loader has just mapped.
        Modules,
        /// To be followed through the `fork` that it is about to call, given its ticket.
        Fork,
        /// Likewise through `execve`, given the address of the path.
        Exec,
        /// A probe at a return address, given its [`Continuation`], and the key for [`Map::Seen`](super::Map::Seen) once it is there.
        ReturnAddress,
        /// Another thread for the uprobes that are tied to this one, which is about to end.
        Successor,
        /// To be held until the ring has room again.
        Room,
        /// To have the agent look up which memory the process shares.
        Mappings,
    }
}

/// The site of a program that does what a function's return needs, at a return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Continuation {
    /// The number of the function's module.
    pub module: u32,
    /// The index of the program among the module's.
    pub program: u16,
    /// As in a cookie.
    pub site: u32,
}

impl Continuation {
    pub(super) fn encode(self) -> u64 {
        u64::from(self.module) << 32 | u64::from(self.program) << 16 | u64::from(self.site)
    }

    /// From its word.
    pub fn decode(word: u64) -> Self {
        Self { module: (word >> 32) as u32, program: (word >> 16) as u16, site: (word as u16).into() }
    }
}

/// The first two words of a record or request.
#[derive(Clone, Copy, Debug)]
pub struct Prefix {
    code: u8,
    /// That of the probe.
    pub realm: Realm,
    /// Whether its frames go on in the thread's last [`Said::Unwind`].
    pub is_stuck: bool,
    /// How many records had been lost before it.
    pub lost: u64,
    /// The process.
    pub pid: u32,
    /// The thread. The idle task of each processor has one above all real ones.
    pub tid: u32,
}

impl Prefix {
    pub(super) const REALM_SHIFT: u64 = 8;
    pub(super) const IS_STUCK: u64 = 1 << 9;
    pub(super) const LOST_SHIFT: u64 = 16;

    /// From its words.
    pub fn decode([head, ids]: [u64; 2]) -> Self {
        Self {
            code: head as u8,
            realm: if head >> Self::REALM_SHIFT & 1 == 0 { Realm::User } else { Realm::Kernel },
            is_stuck: head & Self::IS_STUCK != 0,
            lost: head >> Self::LOST_SHIFT,
            pid: (ids >> 32) as u32,
            tid: ids as u32,
        }
    }
}
