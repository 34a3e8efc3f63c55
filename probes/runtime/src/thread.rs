//! A thread's block of state: finding it, guarding it from signal handlers, and reusing it.

use core::ptr::{from_mut, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, compiler_fence};

use abi::PAGE;
use abi::arena::Ring;
use abi::blocks::{LISTS_LEFT_BEHIND, Offset};
use abi::record::Kind;

use crate::calls::Calls;
use crate::confinement::Addition;
use crate::depth::{Adopted, OpenCounts};
use crate::gates::{self, Gates};
use crate::held::Held;
use crate::known_stacks::KnownStacks;
use crate::lifecycle::{self, Cloning};
use crate::ring::{self, Sender};
use crate::stack::Walker;
use crate::stamp::Generations;
use crate::timing::Timers;
use crate::{memory, process, seen, surroundings, sys, text, x86_64};

/// No thread has this thread pointer.
pub const NOBODY: u64 = u64::MAX;

/// The state of one thread. The rest of its last page is the stack on which the thread exits.
#[repr(C, align(4096))]
pub struct Thread {
    this: *mut Thread,
    /// The thread pointer of the one thread that may take fast paths here. `NOBODY` while a full path runs.
    pub owner: AtomicU64,
    /// New threads inherit their parent's block, and notice by this that it is not theirs.
    pub thread_pointer: u64,
    pub ring: Option<&'static Ring>,
    pub seen: seen::Table,
    pub generations: Generations,
    pub held: Held,
    /// 0 in a block that is not in use.
    pub id: u32,
    pub tid: u32,
    pub pid: u32,
    /// Whether it may hold locks from before the attachment.
    pub was_running: bool,
    /// Whether its start found no room in the ring.
    pub is_unannounced: bool,
    /// The name that the agent was last told, once it needs one.
    name: Option<[u64; 2]>,
    random: u64,
    /// The program's stack pointer at the probe that is running, or 0.
    busy_at: AtomicU64,
    /// The block for probes in a signal handler that interrupts a probe.
    nested: *mut Thread,
    /// The reverse.
    outer: *const Thread,
    pub cloning: Cloning,
    /// The block of the thread that is creating this one, for as long as that thread's GS points here.
    pub lender: AtomicPtr<Thread>,
    /// What that thread's `clone` has returned, or else 0.
    pub born_as: AtomicU32,
    pub in_use: AtomicBool,
    next: *mut Thread,
    next_free: AtomicPtr<Thread>,
    pub gates: Gates,
    pub known_stacks: KnownStacks,
    pub texts: text::Buffers,
    /// How many of its calls have left their function through a pointer.
    pub departures: u64,
    pub open_counts: OpenCounts,
    pub adopted: Adopted,
    pub walker: Walker,
    pub calls: Calls,
    pub timers: Timers,
    pub addition: Addition,
    exit_stack: [u8; 2048],
}

/// The start of a block that is nobody's: for a thread that has yet to get its own, or has given it up.
#[repr(C)]
pub struct Retired(&'static Retired, [u64; 2], [u64; gates::OFFSET / 8 - 3], Gates);

#[unsafe(export_name = "rvtrace_retired")]
pub static RETIRED: Retired = Retired(&RETIRED, [NOBODY; 2], [0; _], Gates::new());

#[unsafe(export_name = "rvtrace_block_offsets")]
static OFFSETS: [usize; Offset::COUNT] = {
    use core::mem::offset_of;
    let [bottom, top, slot_end, lock, caller, operation] = Held::offsets(offset_of!(Thread, held));
    let [id, tid] = [offset_of!(Thread, id), offset_of!(Thread, tid)];
    [offset_of!(Thread, next), id, tid, offset_of!(Thread, ring), bottom, top, slot_end, lock, caller, operation]
};

/// The blocks of the threads that a fork did not copy. Only the agent reads them, for the locks that they hold.
#[unsafe(export_name = "rvtrace_left_behind")]
static LEFT_BEHIND: [AtomicPtr<Thread>; LISTS_LEFT_BEHIND] = [const { AtomicPtr::new(null_mut()) }; _];

#[unsafe(export_name = "rvtrace_threads")]
static ALL: AtomicPtr<Thread> = AtomicPtr::new(null_mut());
/// A stack of free blocks. The low bits count its changes, so that a stale compare-and-swap fails.
static FREE: AtomicU64 = AtomicU64::new(0);

/// This thread's block, for a fast path, which touches only what is safe from signal handlers.
#[inline(always)]
pub fn fast() -> &'static Thread {
    let block = x86_64::current_block();
    // SAFETY: even `RETIRED` has an owner, and any other block is whole.
    unsafe {
        if (*block).owner.load(Relaxed) != x86_64::stored_thread_pointer() {
            x86_64::give_up();
        }
        &*block
    }
}

/// Runs `work` on this thread's block, which nothing else on this thread enters meanwhile.
#[inline(always)]
pub fn with<T>(stack_pointer: u64, work: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    let thread = enter(stack_pointer)?;
    let result = work(thread);
    compiler_fence(SeqCst);
    thread.busy_at.store(0, Relaxed);
    compiler_fence(SeqCst);
    thread.owner.store(thread.thread_pointer, Relaxed);
    Some(result)
}

#[inline(always)]
fn enter(stack_pointer: u64) -> Option<&'static mut Thread> {
    let usual = current().filter(|thread| thread.is_own() && thread.busy_at.load(Relaxed) == 0);
    let thread = usual.or_else(|| idle_block(stack_pointer))?;
    thread.busy_at.store(stack_pointer, Relaxed);
    compiler_fence(SeqCst);
    thread.owner.store(NOBODY, Relaxed);
    compiler_fence(SeqCst);
    Some(thread)
}

/// The outermost of this thread's blocks that no probe is using.
#[cold]
#[inline(never)]
fn idle_block(stack_pointer: u64) -> Option<&'static mut Thread> {
    let mut thread = own()?;
    while thread.is_interrupted(stack_pointer) {
        if thread.nested.is_null() {
            let nested = claim(thread.id).or_else(lose)?;
            (nested.tid, nested.pid, nested.thread_pointer) = (thread.tid, thread.pid, thread.thread_pointer);
            nested.was_running = thread.was_running;
            nested.outer = thread;
            thread.nested = nested;
        }
        // SAFETY: blocks are never unmapped, and this one is this thread's.
        thread = unsafe { &mut *thread.nested };
    }
    Some(thread)
}

/// The block at which GS points, which may be another thread's.
#[inline]
pub fn current() -> Option<&'static mut Thread> {
    let block = x86_64::current_block();
    // SAFETY: any other block is whole.
    (!core::ptr::addr_eq(block, &raw const RETIRED)).then(|| unsafe { &mut *block })
}

/// This thread's outermost block.
#[inline]
pub fn own() -> Option<&'static mut Thread> {
    let thread = current()?;
    if thread.is_own() {
        return Some(thread);
    }
    lifecycle::adopt(thread).or_else(lose)
}

/// Leaves the running thread with no block, for good.
pub fn retire() {
    x86_64::set_current_block((&raw const RETIRED).cast_mut().cast());
}

fn lose<T>() -> Option<T> {
    process::count_lost_event();
    None
}

/// A block for the thread with this id. It has no owner yet.
pub fn claim(id: u32) -> Option<&'static mut Thread> {
    let thread = pop_free().or_else(allocate)?;
    thread.in_use.store(true, Relaxed);
    thread.held.clear();
    thread.walker.clear();
    thread.calls.clear();
    thread.timers.clear();
    (thread.open_counts, thread.adopted) = ([0; _], [0; _]);
    (thread.cloning, thread.outer) = (Cloning::Idle, core::ptr::null());
    (thread.was_running, thread.is_unannounced) = (false, false);
    thread.renumber(id).map(|()| thread)
}

fn allocate() -> Option<&'static mut Thread> {
    let block = memory::allocate::<Thread>(1)?;
    // SAFETY: the memory is new, and zeros are a valid block once it has its one reference.
    let thread = unsafe {
        (&raw mut (*block).generations).write(Generations::get());
        &mut *block
    };
    thread.this = block;
    thread.disown();
    thread.enlist();
    Some(thread)
}

fn pop_free() -> Option<&'static mut Thread> {
    let block = |top: u64| (top - top % PAGE as u64) as *mut Thread;
    let top = FREE.fetch_update(Acquire, Acquire, |top| {
        // SAFETY: blocks are never unmapped.
        let free =
            unsafe { block(top).as_ref() }.filter(|free| !free.in_use.load(Acquire) && free.lender().is_none())?;
        Some(free.next_free.load(Relaxed) as u64 + (top + 1) % PAGE as u64)
    });
    // SAFETY: the block is now this thread's alone.
    unsafe { block(top.ok()?).as_mut() }
}

/// Every block of the process, in use or not.
pub fn all() -> impl Iterator<Item = &'static Thread> {
    // SAFETY: blocks are never unmapped, and `next` is set before a block is listed.
    unsafe { core::iter::successors(ALL.load(Acquire).as_ref(), |thread| thread.next.as_ref()) }
}

/// How many threads have a block.
pub fn count() -> u32 {
    // Each nested block is one more in use, and one more that has a nested one.
    all().filter(|thread| thread.id != 0 && thread.nested.is_null()).count() as u32
}

impl Thread {
    /// Whether the running thread has not merely inherited it.
    #[inline(always)]
    fn is_own(&self) -> bool {
        self.thread_pointer == x86_64::thread_pointer() && process::serial() != 0
    }

    /// Whether a probe further out on this thread is using the block. One that a handler jumped out of is not.
    #[inline]
    fn is_interrupted(&self, stack_pointer: u64) -> bool {
        let busy_at = self.busy_at.load(Relaxed);
        busy_at != 0 && (stack_pointer < busy_at || sys::may_be_on_alternate_signal_stack())
    }

    /// The blocks of the probes that signal handlers have interrupted, or jumped out of, on the way to this one.
    #[inline]
    pub fn outer_blocks(&self) -> impl Iterator<Item = &'static Thread> + Clone + use<> {
        // SAFETY: blocks are never unmapped.
        unsafe { core::iter::successors(self.outer.as_ref(), |block| block.outer.as_ref()) }
    }

    pub fn lender(&self) -> Option<&'static mut Thread> {
        // SAFETY: blocks are never unmapped.
        unsafe { self.lender.load(Acquire).as_mut() }
    }

    fn renumber(&mut self, id: u32) -> Option<()> {
        self.ring = Some(self.ring.or_else(ring::claim)?);
        (self.id, self.name, self.seen) = (id, None, seen::Table::present());
        self.random = u64::from(process::serial()) << 32 | u64::from(id);
        self.random = self.random();
        self.begin_segment();
        Some(())
    }

    fn enlist(&mut self) {
        let this = self.this;
        let _ = ALL.fetch_update(Release, Relaxed, |first| {
            self.next = first;
            Some(this)
        });
    }

    fn disown(&mut self) {
        self.owner.store(NOBODY, Relaxed);
        self.busy_at.store(0, Relaxed);
        (self.id, self.thread_pointer) = (0, NOBODY);
    }

    /// Makes this the block of the running thread, and tells the agent.
    pub fn start(&mut self, tid: u32) {
        (self.tid, self.pid, self.thread_pointer) = (tid, sys::pid(), x86_64::thread_pointer());
        x86_64::set_current_block(self);
        self.announce();
    }

    pub fn announce(&mut self) {
        let words = [self.tid.into(), self.pid.into(), surroundings::now()];
        self.is_unannounced = !self.sender().send(Kind::ThreadStarted, &words);
    }

    /// In a forked child: keeps this block with its locks, and leaves the others and all rings to the parent.
    pub fn survive_fork(&mut self) -> Option<()> {
        // SAFETY: blocks are never unmapped.
        let own = core::iter::successors(Some(&*self), |block| unsafe { block.nested.as_ref() });
        own.filter(|block| block.busy_at.load(Relaxed) != 0).filter_map(|block| block.ring).for_each(ring::abandon);
        let first = ALL.swap(null_mut(), Relaxed);
        // A daemon forks twice, and the second time leaves nobody behind.
        if first != self.this || !self.next.is_null() {
            LEFT_BEHIND.iter().zip([first, self.next]).for_each(|(list, head)| list.store(head, Relaxed));
        }
        FREE.store(0, Relaxed);
        self.enlist();
        (self.ring, self.nested) = (None, null_mut());
        self.known_stacks.forget();
        self.lender.store(null_mut(), Relaxed);
        self.renumber(process::new_thread_id()).or_else(|| {
            retire();
            None
        })
    }

    /// Offers the block and its nested ones for reuse. The block itself waits until `in_use` is cleared.
    pub fn free(&mut self) {
        let mut nested = core::mem::replace(&mut self.nested, null_mut());
        // SAFETY: nested blocks are this thread's.
        while let Some(block) = unsafe { nested.as_mut() } {
            nested = core::mem::replace(&mut block.nested, null_mut());
            block.in_use.store(false, Relaxed);
            block.push_free();
        }
        self.push_free();
    }

    fn push_free(&mut self) {
        self.disown();
        self.held.clear();
        let this = from_mut(self) as u64;
        let _ = FREE.fetch_update(Release, Relaxed, |top| {
            self.next_free.store((top - top % PAGE as u64) as *mut Thread, Relaxed);
            Some(this + (top + 1) % PAGE as u64)
        });
    }

    /// The order between threads changes here, so what was sent before says nothing about what follows.
    pub fn begin_segment(&mut self) {
        let seed = self.random();
        self.held.reseed(seed);
    }

    /// The next number of this thread's SplitMix64 sequence.
    pub fn random(&mut self) -> u64 {
        self.random = self.random.wrapping_add(abi::GOLDEN_RATIO);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    #[inline(always)]
    pub fn sender(&self) -> Sender {
        // SAFETY: a block is handed out only with a ring.
        Sender { ring: unsafe { self.ring.unwrap_unchecked() }, thread: self.id }
    }

    pub fn send(&self, kind: Kind, words: &[u64]) {
        self.sender().send(kind, words);
    }

    pub fn is_named(&self) -> bool {
        self.name.is_some()
    }

    /// Tells the agent the thread's name, if that is news.
    pub fn send_name(&mut self) {
        let name = sys::thread_name().or(self.name).unwrap_or_default();
        let is_news = self.name.is_none_or(|[first, second]| first != name[0] || second != name[1]);
        if is_news && self.sender().send(Kind::ThreadNamed, &name) {
            self.name = Some(name);
        }
    }
}
