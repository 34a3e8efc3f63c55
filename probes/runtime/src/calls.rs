//! A thread's open calls, each with the values that its entry kept for its return.
//!
//! Return addresses are never rewritten. An exit finds its entry by stack pointer, in a hash table, so that
//! exceptions, `longjmp` and coroutines need no care: a call that never returns is overwritten by the next one there.

use abi::call::REMEMBERED_VALUES;

use crate::memory;

const INLINE_SLOTS: usize = 16;

#[derive(Clone, Copy)]
pub struct Call {
    /// 0 in an empty slot.
    pub stack_pointer: u64,
    pub function: u64,
    pub caller: u64,
    /// For a call that has left its function through a pointer: the code for its return, and how late it left.
    pub departure: Option<(core::num::NonZeroU64, u64)>,
    pub values: [u64; REMEMBERED_VALUES],
}

pub struct Calls {
    /// Null while the inline slots do.
    larger: *mut Call,
    larger_slots: usize,
    count: usize,
    inline: [Call; INLINE_SLOTS],
}

impl Calls {
    pub fn clear(&mut self) {
        if self.count > 0 {
            self.slots().iter_mut().for_each(|call| call.stack_pointer = 0);
            self.count = 0;
        }
    }

    #[inline]
    pub fn slots(&mut self) -> &mut [Call] {
        if self.larger.is_null() {
            return &mut self.inline;
        }
        // SAFETY: this table allocated that many.
        unsafe { core::slice::from_raw_parts_mut(self.larger, self.larger_slots) }
    }

    /// Adds a call, whose values are yet to be written.
    #[inline]
    pub fn open(&mut self, stack_pointer: u64, function: u64, caller: u64) -> Option<&mut Call> {
        if self.count * 2 >= self.slots().len() {
            self.grow()?;
        }
        let index = find(self.slots(), stack_pointer, function)?;
        self.count += usize::from(self.slots().get(index)?.stack_pointer == 0);
        let call = self.slots().get_mut(index)?;
        (call.stack_pointer, call.function, call.caller, call.departure) = (stack_pointer, function, caller, None);
        Some(call)
    }

    #[inline]
    pub fn get(&mut self, stack_pointer: u64, function: u64) -> Option<&mut Call> {
        let index = find(self.slots(), stack_pointer, function)?;
        self.slots().get_mut(index).filter(|call| call.stack_pointer != 0)
    }

    /// Those of any function at a stack pointer.
    pub fn at(&mut self, stack_pointer: u64) -> impl Iterator<Item = &Call> {
        let slots = &*self.slots();
        let start = home(slots, stack_pointer);
        let run = (start..).map_while(|index| slots.get(index & slots.len().wrapping_sub(1)));
        run.take_while(|call| call.stack_pointer != 0).filter(move |call| call.stack_pointer == stack_pointer)
    }

    /// Removes a call, once `read` has seen it.
    #[inline]
    pub fn close<T>(&mut self, stack_pointer: u64, function: u64, read: impl FnOnce(&Call) -> T) -> Option<T> {
        let slots = self.slots();
        let mut index = find(slots, stack_pointer, function)?;
        let call = slots.get_mut(index).filter(|call| call.stack_pointer != 0)?;
        let result = read(call);
        call.stack_pointer = 0;
        // Those that it pushed along move back, so that no search stops short of them.
        loop {
            index = (index + 1) & (slots.len() - 1);
            let Some(call) = take(slots.get_mut(index)?) else { break };
            place(slots, call)?;
        }
        self.count -= 1;
        Some(result)
    }

    #[cold]
    fn grow(&mut self) -> Option<()> {
        let count = self.slots().len() * 4;
        let larger = memory::allocate::<Call>(count)?;
        // SAFETY: the memory is new, and zeros are empty slots.
        let slots = unsafe { core::slice::from_raw_parts_mut(larger, count) };
        self.slots().iter_mut().filter_map(take).try_for_each(|call| place(slots, call))?;
        (self.larger, self.larger_slots) = (larger, count);
        Some(())
    }
}

#[inline]
fn take(slot: &mut Call) -> Option<Call> {
    (slot.stack_pointer != 0).then(|| {
        let call = *slot;
        slot.stack_pointer = 0;
        call
    })
}

fn place(slots: &mut [Call], call: Call) -> Option<()> {
    *slots.get_mut(find(slots, call.stack_pointer, call.function)?)? = call;
    Some(())
}

#[inline]
fn home(slots: &[Call], stack_pointer: u64) -> usize {
    (stack_pointer.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & slots.len().wrapping_sub(1)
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
