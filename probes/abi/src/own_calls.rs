//! The system calls that a process makes because rvtrace watches it.
//!
//! A seccomp filter may look at arguments, so each call is listed with those that are always the same.

const READ_WRITE: u64 = 3;
const READ_EXECUTE: u64 = 5;
const SHARED: u64 = 1;
const PRIVATE: u64 = 0x22;
const PRIVATE_FIXED: u64 = PRIVATE | 0x10;
const PRIVATE_FIXED_NOREPLACE: u64 = PRIVATE | 0x10_0000;
const NO_FILE: u64 = u64::MAX;
const CLOEXEC_SEALABLE: u64 = 3;
const MAY_MOVE: u64 = 1;
const NO_SUCH_HOW: u64 = u64::MAX;
const PR_GET_NAME: u64 = 16;
const PR_SET_PTRACER: u64 = 0x5961_6d61;
const MONOTONIC: u64 = 1;
const MADV_DONTNEED: u64 = 4;
const MADV_HUGEPAGE: u64 = 14;
const MADV_DONTDUMP: u64 = 16;
const MADV_WIPEONFORK: u64 = 18;
const SIG_BLOCK: u64 = 0;
const SIG_SETMASK: u64 = 2;
const FUTEX_WAIT: u64 = 0;
const FUTEX_WAKE: u64 = 1;

macro_rules! argument {
    (_) => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

macro_rules! own_calls {
    ($($call:ident = $number:literal $name:ident($($argument:tt),*),)*) => {
        /// One use of a system call.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[expect(missing_docs, reason = "the table says what each is")]
        pub enum OwnCall { $($call,)* }

        impl OwnCall {
            /// In the order of their bits in [`OwnCalls`].
            pub const ALL: &[Self] = &[$(Self::$call,)*];

            /// Its number on x86-64.
            #[inline(always)]
            pub const fn number(self) -> u32 {
                match self { $(Self::$call => $number,)* }
            }

            /// As its manual page has it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$call => stringify!($name),)* }
            }

            /// `None` is one that varies.
            #[inline(always)]
            pub fn arguments(self) -> &'static [Option<u64>] {
                match self { $(Self::$call => &[$(argument!($argument)),*],)* }
            }
        }
    };
}

own_calls! {
    MapRuntime = 9 mmap(_, _, READ_EXECUTE, _, NO_FILE, 0),
    UnprotectData = 10 mprotect(_, _, READ_WRITE),
    CreateArena = 319 memfd_create(_, CLOEXEC_SEALABLE),
    MapArena = 9 mmap(0, _, READ_WRITE, SHARED, _, 0),
    CloseArena = 3 close(_),
    Unmap = 11 munmap(_, _),
    SetSignalMask = 14 rt_sigprocmask(SIG_SETMASK, _, 0, 8),
    MapData = 9 mmap(0, _, READ_WRITE, PRIVATE, NO_FILE, 0),
    MapOver = 9 mmap(_, _, READ_WRITE, PRIVATE_FIXED, NO_FILE, 0),
    MapCode = 9 mmap(_, _, READ_EXECUTE, PRIVATE_FIXED_NOREPLACE, NO_FILE, 0),
    MapRings = 25 mremap(_, 0, _, MAY_MOVE),
    Discard = 28 madvise(_, _, MADV_DONTNEED),
    UseHugePages = 28 madvise(_, _, MADV_HUGEPAGE),
    LeaveOutOfCores = 28 madvise(_, _, MADV_DONTDUMP),
    WipeOnFork = 28 madvise(_, _, MADV_WIPEONFORK),
    Pid = 39 getpid(),
    ParentPid = 110 getppid(),
    Tid = 186 gettid(),
    User = 107 geteuid(),
    Group = 108 getegid(),
    ThreadName = 157 prctl(PR_GET_NAME, _, 0, 0, 0),
    SetPtracer = 157 prctl(PR_SET_PTRACER, _, 0, 0, 0),
    SignalStack = 131 sigaltstack(0, _),
    TestPage = 14 rt_sigprocmask(NO_SUCH_HOW, _, 0, 8),
    BlockSignals = 14 rt_sigprocmask(SIG_BLOCK, _, 0, 8),
    SignalAction = 13 rt_sigaction(_, _, _, 8),
    Raise = 200 tkill(_, _),
    SignalThread = 234 tgkill(_, _, _),
    Yield = 24 sched_yield(),
    Copy = 310 process_vm_readv(_, _, 1, _, 1, 0),
    Wait = 202 futex(_, FUTEX_WAIT, _, _),
    Wake = 202 futex(_, FUTEX_WAKE, 1),
    Restart = 219 restart_syscall(),
    Clock = 228 clock_gettime(MONOTONIC, _),
    FileStatus = 262 newfstatat(_, _, _, _),
    ReadLink = 89 readlink(_, _, _),
    PathAttribute = 191 getxattr(_, _, 0, 0),
    FileAttribute = 193 fgetxattr(_, _, 0, 0),
}

impl OwnCall {
    /// All six arguments, given those that vary. Any others are 0.
    #[inline(always)]
    pub fn with(self, varying: &[u64]) -> [u64; 6] {
        let (mut all, mut varying) = ([0; 6], varying.iter().copied());
        for (argument, fixed) in all.iter_mut().zip(self.arguments()) {
            *argument = fixed.or_else(|| varying.next()).unwrap_or(0);
        }
        all
    }
}

/// A set of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OwnCalls(pub u64);

impl core::ops::BitOr for OwnCalls {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl OwnCalls {
    /// Every one.
    pub const ALL: Self = Self((1 << OwnCall::ALL.len()) - 1);
    /// Without these a program cannot get its probes.
    pub const OF_START: Self = {
        use OwnCall::*;
        Self::of(&[
            MapRuntime,
            UnprotectData,
            CreateArena,
            MapArena,
            CloseArena,
            MapData,
            MapRings,
            WipeOnFork,
            Pid,
            Tid,
        ])
    };
    /// Likewise for an attachment.
    pub const OF_ATTACHMENT: Self = {
        use OwnCall::*;
        Self(Self::OF_START.0 | Self::of(&[Unmap, SetSignalMask, MapOver, MapCode, Restart]).0)
    };

    /// The set of some.
    pub const fn of(calls: &[OwnCall]) -> Self {
        match calls {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    /// Those for which something holds.
    pub fn such_that(mut holds: impl FnMut(OwnCall) -> bool) -> Self {
        Self(OwnCall::ALL.iter().fold(0, |bits, &call| bits | u64::from(holds(call)) << call as u32))
    }

    /// Whether it has this one.
    #[inline(always)]
    pub fn contains(self, call: OwnCall) -> bool {
        self.0 >> call as u32 & 1 != 0
    }

    /// Its members.
    pub fn iter(self) -> impl Iterator<Item = OwnCall> {
        OwnCall::ALL.iter().copied().filter(move |&call| self.contains(call))
    }
}
