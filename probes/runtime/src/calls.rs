//! A thread's open calls, each with the values that its entry kept for its return.
//!
//! Return addresses are never rewritten. An exit finds its entry by stack pointer, in a hash table, so that
//! exceptions, `longjmp` and coroutines need no care: a call that never returns is overwritten by the next one there.
//!
//! A signal handler may look while the table changes, so a call is whole in its new slot before it leaves the old one.

use core::mem::MaybeUninit;
use core::num::NonZeroU64;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use abi::call::REMEMBERED_VALUES;
use abi::{GOLDEN_RATIO, PAGE};

use crate::memory;

const INLINE_SLOTS: usize = 16;
/// Tail calls can go round for ever in one frame.
const MOST_SHELVED: u32 = 1 << 14;

#[repr(C)]
pub struct Call {
    /// 0 in an empty slot.
    pub stack_pointer: u64,
    pub function: u64,
    /// 0 once another thread has ended the call.
    pub caller: u64,
    /// For a call that has left its function for unknown code: the code for its return, and how late it left.
    pub departure: Option<(NonZeroU64, u64)>,
    /// Whether a tail call is about to enter its function again, so that the next call there does not replace it.
    pub is_reentered: bool,
    /// How many such calls end with this one.
    shelved: u32,
    pub values: [u64; REMEMBERED_VALUES],
}

pub struct Calls {
    /// The address of the slots plus the logarithm of their number, or 0 while the inline ones do.
    larger: AtomicU64,
    count: usize,
    inline: [Call; INLINE_SLOTS],
}

impl Calls {
    pub fn clear(&mut self) {
        if self.count > 0 {
            self.slots_mut().iter_mut().for_each(|call| call.stack_pointer = 0);
            self.count = 0;
        }
    }

    #[inline]
    fn larger(&self) -> Option<&'static mut [Call]> {
        let larger = NonZeroU64::new(self.larger.load(Acquire))?.get();
        // SAFETY: this table allocated that many, for good.
        Some(unsafe { core::slice::from_raw_parts_mut((larger - larger % PAGE as u64) as _, 1 << (larger % 64)) })
    }

    #[inline]
    pub fn slots(&self) -> &[Call] {
        self.larger().map_or(&self.inline, |slots| slots)
    }

    #[inline]
    fn slots_mut(&mut self) -> &mut [Call] {
        self.larger().unwrap_or(&mut self.inline)
    }

    /// Adds a call, whose values are yet to be written.
    #[inline]
    pub fn open(&mut self, stack_pointer: u64, function: u64, caller: u64) -> Option<&mut Call> {
        let (mut index, mut shelved) = (self.place_for(stack_pointer, function)?, 0);
        let earlier = self.slots().get(index)?;
        if earlier.stack_pointer == 0 {
            self.count += 1;
        } else if earlier.is_reentered {
            (index, shelved) = self.shelve(index)?;
        }
        let call = self.slots_mut().get_mut(index)?;
        (call.function, call.caller, call.departure) = (function, caller, None);
        (call.stack_pointer, call.is_reentered, call.shelved) = (stack_pointer, false, shelved);
        Some(call)
    }

    #[inline]
    pub fn get(&self, stack_pointer: u64, function: u64) -> Option<&Call> {
        let slots = self.slots();
        slots.get(find(slots, stack_pointer, function)?).filter(|call| call.stack_pointer != 0)
    }

    #[inline]
    pub fn get_mut(&mut self, stack_pointer: u64, function: u64) -> Option<&mut Call> {
        let slots = self.slots_mut();
        slots.get_mut(find(slots, stack_pointer, function)?).filter(|call| call.stack_pointer != 0)
    }

    /// Those of any function at a stack pointer.
    pub fn at(&self, stack_pointer: u64) -> impl Iterator<Item = &Call> {
        let slots = self.slots();
        let start = home(slots, stack_pointer);
        let run = (start..).map_while(|index| slots.get(index & slots.len().wrapping_sub(1)));
        run.take_while(|call| call.stack_pointer != 0).filter(move |call| call.stack_pointer == stack_pointer)
    }

    /// Removes a call, once `read` has seen it.
    #[inline]
    pub fn close<T>(&mut self, stack_pointer: u64, function: u64, read: impl FnOnce(&Call) -> T) -> Option<T> {
        let slots = self.slots();
        let mut index = find(slots, stack_pointer, function)?;
        let call = slots.get(index).filter(|call| call.stack_pointer != 0)?;
        let result = read(call);
        if call.shelved > 0 {
            index = self.unshelve(index)?;
        }
        remove(self.slots_mut(), index)?;
        self.count = self.count.saturating_sub(1);
        Some(result)
    }

    /// Ends a call in another thread's table, and gives its values.
    pub fn take_over(&self, stack_pointer: u64, function: u64, caller: u64) -> Option<&[u64]> {
        let call = self.get(stack_pointer, function)?;
        // SAFETY: it is an aligned word of memory that is never unmapped.
        let own = unsafe { AtomicU64::from_ptr((&raw const call.caller).cast_mut()) };
        own.compare_exchange(caller, 0, Relaxed, Relaxed).ok().map(|_| &call.values[..])
    }

    #[inline]
    fn place_for(&mut self, stack_pointer: u64, function: u64) -> Option<usize> {
        if self.count * 2 >= self.slots().len() {
            self.grow()?;
        }
        find(self.slots(), stack_pointer, function)
    }

    /// Copies a call to a slot of its own. Returns where the original now is, and how many have been shelved there.
    #[cold]
    #[inline(never)]
    fn shelve(&mut self, index: usize) -> Option<(usize, u32)> {
        let call = self.slots_mut().get_mut(index).filter(|call| call.shelved < MOST_SHELVED)?;
        call.is_reentered = false;
        let Call { stack_pointer, function, shelved, .. } = *call;
        let to = self.place_for(shelf(stack_pointer, shelved), function)?;
        self.count += usize::from(self.slots().get(to)?.stack_pointer == 0);
        let (from, slots) = (find(self.slots(), stack_pointer, function)?, self.slots_mut());
        copy(slots.get(from)?, slots.get_mut(to)?, shelf(stack_pointer, shelved));
        Some((from, shelved + 1))
    }

    /// Puts the call before it in a call's place, and returns the slot in which that was shelved.
    #[cold]
    #[inline(never)]
    fn unshelve(&mut self, index: usize) -> Option<usize> {
        let slots = self.slots_mut();
        let &Call { stack_pointer, function, shelved, .. } = slots.get(index)?;
        let from = find(slots, shelf(stack_pointer, shelved - 1), function)?;
        copy(slots.get(from)?, slots.get_mut(index)?, stack_pointer);
        Some(from)
    }

    #[cold]
    fn grow(&mut self) -> Option<()> {
        let count = self.slots().len() * 4;
        let larger = memory::allocate::<Call>(count)?;
        // SAFETY: the memory is new, and zeros are empty slots.
        let slots = unsafe { core::slice::from_raw_parts_mut(larger, count) };
        for call in self.slots().iter().filter(|call| call.stack_pointer != 0) {
            copy(call, slots.get_mut(find(slots, call.stack_pointer, call.function)?)?, call.stack_pointer);
        }
        self.larger.store(larger as u64 + u64::from(count.trailing_zeros()), Release);
        Some(())
    }
}

/// What stands for the stack pointer of a shelved call. No stack is there.
fn shelf(stack_pointer: u64, level: u32) -> u64 {
    1 << 63 | stack_pointer << 16 | u64::from(level)
}

/// Those that a call pushed along move back, so that no search stops short of them.
#[inline]
fn remove(slots: &mut [Call], mut hole: usize) -> Option<()> {
    let (mask, mut index) = (slots.len().wrapping_sub(1), hole);
    loop {
        index = (index + 1) & mask;
        let stack_pointer = slots.get(index)?.stack_pointer;
        if stack_pointer == 0 {
            slots.get_mut(hole)?.stack_pointer = 0;
            return Some(());
        }
        if index.wrapping_sub(home(slots, stack_pointer)) & mask >= index.wrapping_sub(hole) & mask {
            copy(slots.get(index)?, slots.get_mut(hole)?, stack_pointer);
            hole = index;
        }
    }
}

/// Word by word, since every probe would have to save the vector registers of a plain copy.
#[inline(never)]
fn copy(from: *const Call, to: *mut Call, stack_pointer: u64) {
    const UNDER_WAY: u64 = 1;
    let (from, to) = (from.cast::<MaybeUninit<u64>>(), to.cast::<MaybeUninit<u64>>());
    // SAFETY: both are slots, and the first word of a slot is its stack pointer.
    unsafe {
        to.write_volatile(MaybeUninit::new(UNDER_WAY));
        (1..size_of::<Call>() / 8).for_each(|word| to.add(word).write_volatile(from.add(word).read_volatile()));
        to.write_volatile(MaybeUninit::new(stack_pointer));
    }
}

#[inline]
fn home(slots: &[Call], stack_pointer: u64) -> usize {
    (stack_pointer.wrapping_mul(GOLDEN_RATIO) >> 32) as usize & slots.len().wrapping_sub(1)
}

/// The slot of a call, or the empty one where it belongs.
#[inline]
fn find(slots: &[Call], stack_pointer: u64, function: u64) -> Option<usize> {
    let mut index = home(slots, stack_pointer);
    loop {
        let call = slots.get(index)?;
        if call.stack_pointer == 0 || (call.stack_pointer == stack_pointer && call.function == function) {
            return Some(index);
        }
        index = (index + 1) & (slots.len() - 1);
    }
}
