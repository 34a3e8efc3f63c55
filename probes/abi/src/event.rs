//! How generated code describes a declared event to the runtime, and the runtime to the agent.

/// The most bytes of a string that are kept.
pub const LONGEST_TEXT: usize = 4096;
/// The length of a string that could not be read.
pub const UNREADABLE: u64 = u64::MAX;
/// How many stacks a ring's thread can have told the agent of at once.
pub const STACK_SLOTS: usize = 512;
/// The most frames in the stack of an event.
pub const EVENT_FRAMES: usize = 30;
/// How many [`Extent`]s a process can have.
pub const MOST_EXTENTS: usize = 2048;

/// The first word of an event.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub u64);

impl Tag {
    /// Flag: its time comes before its values.
    pub const TIMED: u64 = 1 << 8;
    /// Flag: it has a stack.
    pub const STACKED: u64 = 1 << 9;
    /// Flag: its order among the events of other threads matters.
    pub const ORDERED: u64 = 1 << 10;
    /// Flag: the stack pointer points at a return address.
    pub const AT_BOUNDARY: u64 = 1 << 11;
    /// Flag: the locks of its thread come before it.
    pub const WITH_HOLDS: u64 = 1 << 15;

    /// `shape` tells the agent which event it is, and what its `values` words mean.
    pub fn new(shape: u32, values: u8, flags: u64) -> Self {
        Self(u64::from(shape) << 32 | flags | u64::from(values))
    }

    /// As in [`Self::new`].
    #[inline]
    pub fn shape(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// As in [`Self::new`].
    #[inline]
    pub fn values(self) -> usize {
        usize::from(self.0 as u8)
    }

    /// Whether it has a flag.
    #[inline]
    pub fn is(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    /// With the slot of its stack.
    #[inline]
    pub fn with_slot(self, slot: usize) -> Self {
        Self(self.0 | (slot as u64 + 1) << 16)
    }

    /// The slot of its stack; far too large if it has none.
    #[inline]
    pub fn slot(self) -> usize {
        usize::from((self.0 >> 16) as u16).wrapping_sub(1)
    }
}

/// What a word stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Itself.
    Word,
    /// The string at this address.
    Memory,
    /// The path of this descriptor.
    Descriptor,
    /// The thread's name.
    ThreadName,
}

impl Source {
    /// How many bits one takes in a word that has several.
    pub const BITS: usize = 2;

    /// The one in the lowest bits.
    pub fn decode(bits: u64) -> Self {
        [Self::Word, Self::Memory, Self::Descriptor, Self::ThreadName][bits as usize % 4]
    }
}

/// What the agent writes into the runtime whenever the modules change.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Surroundings {
    /// The vDSO's `clock_gettime`, or 0.
    pub clock: u64,
    /// The monotonic time at which the run began, in nanoseconds.
    pub epoch: u64,
    /// The C library's `__errno_location`, or 0.
    pub errno_location: u64,
    /// Where `errno` is from the thread pointer, in a static program that lacks that function; or 0.
    pub errno_offset: u64,
    /// Whether the process has watchpoints.
    pub is_watched: u64,
    /// Whether each system call that can make a page unreadable has a probe.
    pub sees_unmapping: u64,
    /// How many extents follow.
    pub extents: u64,
}

impl Surroundings {
    /// As it lies in memory.
    pub fn words(&self) -> [u64; 7] {
        [
            self.clock,
            self.epoch,
            self.errno_location,
            self.errno_offset,
            self.is_watched,
            self.sees_unmapping,
            self.extents,
        ]
    }
}

/// The number of a target, and the start and end of a function or variable that it matches.
pub type Extent = [u64; 3];
