//! What generated code passes to the runtime.

/// How many values of a function's entry can be kept for its return.
pub const REMEMBERED_VALUES: usize = 12;

/// The program's registers at a site, as a probe saved them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "registers go by their own names")]
pub struct Registers {
    pub rax: u64,
    pub rdi: u64,
    pub rsi: u64,
    pub rdx: u64,
    pub rcx: u64,
    pub r8: u64,
    pub r9: u64,
    pub r10: u64,
    pub r11: u64,
    pub rbx: u64,
    pub rbp: u64,
    pub rsp: u64,
    /// Values that pass from a function's entry to its return.
    pub remembered: [u64; REMEMBERED_VALUES],
    /// The [span](crate::timing) that the probe has ended, if any.
    pub span: [u64; crate::timing::SPAN_WORDS],
    /// Only a probe that may wait for a verdict sets it.
    pub group: crate::hold::Group,
}

/// A lock type whose bytes the runtime knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Nothing is known; the lock need not even be an address.
    Opaque,
    /// glibc's `pthread_mutex_t`.
    GlibcMutex,
    /// musl's `pthread_mutex_t`.
    MuslMutex,
    /// `pthread_rwlock_t` in both.
    PosixRwlock,
}

/// The size of glibc's mutex.
pub const MUTEX_BYTES: u64 = 40;
/// How much of a variable is searched for one that a thread took before an attachment.
pub const MUTEX_SEARCH_BYTES: u64 = 256;

/// Set in every stamp, and in no upper half of a pointer.
pub const STAMPED: u32 = 1 << 31;
/// In place of a barrier: a thread "departs" as it begins a completion function, and "arrives" as it ends that.
pub const COMPLETION: u64 = 1 << 62;
/// How many kinds of lock an [`Operation`] can tell apart.
pub const MAX_LOCK_KINDS: usize = 254;

/// Describes one operation of one function on one kind of lock.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation(pub u32);

impl Operation {
    /// Marks a hold that is still being written, or is free.
    pub const NONE: Self = Self(0);
    /// Marks a hold whose lock another thread released.
    pub const TAKEN_AWAY: Self = Self(0xff);

    /// Flag: other readers may hold the lock too.
    pub const SHARED: u32 = 1 << 10;
    /// Flag: the thread waits for the lock.
    pub const WAITS: u32 = 1 << 11;
    /// Flag: another function of this kind of lock calls this one.
    pub const NESTS: u32 = 1 << 12;
    /// Flag: the same code both releases and creates, as glibc's does for spin locks.
    pub const MAY_CREATE: u32 = 1 << 13;
    /// Flag: releasing the lock without a hold, or destroying it with one, is no misuse.
    pub const LENIENT: u32 = 1 << 14;
    /// Flag: new readers queue behind a writer that waits.
    pub const QUEUES: u32 = 1 << 15;

    /// Flag: the function may return without the lock, as after a time-out.
    pub const GIVES_UP: u32 = 1 << 28;
    /// Flag: the function releases the lock before it waits for it, as a condition wait does.
    pub const RELEASES_FIRST: u32 = 1 << 29;
    /// Flag: the function releases the lock as it returns, and so holds it for most of the call.
    pub const RELEASES_LAST: u32 = 1 << 30;
    /// Flag of a hold, above its function: an event has been sent with it.
    pub const TOLD: u32 = 1 << 31;
    /// What the flags leave of the upper half.
    pub(crate) const FUNCTIONS: u16 = (1 << 12) - 1;

    /// `kind` is below [`MAX_LOCK_KINDS`]; `function` tells the kind's functions apart.
    pub fn new(kind: u8, layout: Layout, flags: u32, function: u16) -> Self {
        Self((u32::from(kind) + 1) | (layout as u32) << 8 | flags | u32::from(function & Self::FUNCTIONS) << 16)
    }

    /// The index of the kind of lock, or a value from [`MAX_LOCK_KINDS`] on for the two marks.
    pub fn kind(self) -> u8 {
        (self.0 as u8).wrapping_sub(1)
    }

    /// Whether both are on one kind of lock.
    pub fn same_kind(self, other: Self) -> bool {
        self.0 as u8 == other.0 as u8
    }

    /// What is known of the lock's bytes.
    pub fn layout(self) -> Layout {
        match self.0 >> 8 & 3 {
            1 => Layout::GlibcMutex,
            2 => Layout::MuslMutex,
            3 => Layout::PosixRwlock,
            _ => Layout::Opaque,
        }
    }

    /// Whether it has a flag.
    pub fn is(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    /// Which of the kind's functions it is in.
    pub fn function(self) -> u16 {
        (self.0 >> 16) as u16 & Self::FUNCTIONS
    }
}

/// Where glibc's read-write lock says whom it prefers, and its word for writers. musl leaves those bytes zero.
pub const RWLOCK_PREFERS_WRITERS: (u64, u32) = (48, 2);

/// What the first two fields of a `struct flock` may be.
pub mod flock {
    #![expect(missing_docs, reason = "the names say it all")]

    pub const READ: u16 = 0;
    pub const WRITE: u16 = 1;
    pub const UNLOCK: u16 = 2;
    pub const FROM_START: u16 = 0;
}

/// A number for a file.
pub fn file_id(device: u64, inode: u64) -> u64 {
    inode ^ device.rotate_left(40)
}

/// The lower half of each lock on the file that has this number.
pub fn file_hash(id: u64) -> u32 {
    (id.wrapping_mul(crate::GOLDEN_RATIO) >> 32) as u32
}

/// The system calls around which the runtime must run, to follow threads, processes and signal handlers.
pub mod syscall {
    #![expect(missing_docs, reason = "system calls go by their own names")]

    pub const OPEN: u32 = 2;
    pub const MMAP: u32 = 9;
    pub const RT_SIGACTION: u32 = 13;
    pub const CLONE: u32 = 56;
    pub const FORK: u32 = 57;
    pub const VFORK: u32 = 58;
    pub const EXECVE: u32 = 59;
    pub const EXIT: u32 = 60;
    pub const PRCTL: u32 = 157;
    pub const EXIT_GROUP: u32 = 231;
    pub const TGKILL: u32 = 234;
    pub const OPENAT: u32 = 257;
    pub const SECCOMP: u32 = 317;
    pub const EXECVEAT: u32 = 322;
    pub const CLONE3: u32 = 435;

    /// After these a page may no longer be readable. The others are `mprotect`, `munmap`, `brk`, `mremap`, `madvise`,
    /// `shmat`, `shmdt`, `truncate`, `ftruncate`, `creat`, `pkey_mprotect` and `openat2`.
    pub const UNMAPPING: [u32; 15] = [OPEN, OPENAT, MMAP, 10, 11, 12, 25, 28, 30, 67, 76, 77, 85, 329, 437];

    /// Those that can return: all but `EXIT`.
    pub const BRACKETED: [u32; 9] = [CLONE3, CLONE, VFORK, EXECVE, FORK, EXECVEAT, RT_SIGACTION, PRCTL, SECCOMP];
    /// Those of them that neither start nor end a task.
    pub const OF_SETTINGS: [u32; 3] = [RT_SIGACTION, PRCTL, SECCOMP];
}

/// What the agent writes into the runtime before the program starts.
#[repr(C)]
#[derive(Debug)]
pub struct Settings {
    /// Where the arena's header is mapped.
    pub arena: u64,
    /// The program's first instruction.
    pub entry: u64,
    /// With `process`, shows the agent that a pid is the process that it means.
    pub nonce: u64,
    /// The serial number of the process in its arena, which the runtime sets.
    pub process: u64,
    /// Whether the run is an attachment or of a service, so that what finds no room in a ring is dropped.
    pub is_spared: u64,
    /// Whether it is of a service, whose threads wait a little first.
    pub is_service: u64,
}

/// A thread that is there when the agent attaches.
#[repr(C)]
pub struct Resident {
    /// As it knows itself.
    pub tid: u64,
    /// Its FS base.
    pub thread_pointer: u64,
    /// What its GS base must be, which the runtime sets.
    pub block: u64,
}

impl Settings {
    /// As it lies in memory.
    pub fn words(&self) -> [u64; 6] {
        [self.arena, self.entry, self.nonce, self.process, self.is_spared, self.is_service]
    }
}

/// What `stat` says of a program's privileges.
#[derive(Clone, Copy, Debug)]
pub struct FileIds {
    /// `st_mode`
    pub mode: u32,
    /// `st_uid`
    pub user: u32,
    /// `st_gid`
    pub group: u32,
}

impl FileIds {
    /// Whether running the file changes a process's effective user or group.
    pub fn change(self, user: impl FnOnce() -> u32, group: impl FnOnce() -> u32) -> bool {
        const SET_UID: u32 = 0o4000;
        /// Without the group's execute bit, the set-group-id bit means something else.
        const SET_GID: u32 = 0o2010;
        (self.mode & SET_UID != 0 && self.user != user()) || (self.mode & SET_GID == SET_GID && self.group != group())
    }
}
