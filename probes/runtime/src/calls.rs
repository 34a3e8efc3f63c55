//! Values that are kept from a function's entry for its return.
//!
//! Return addresses are never rewritten. An exit finds its entry by stack pointer, in a hash table, so that
//! exceptions, `longjmp` and coroutines need no care: a call that never returns is overwritten by the next one there.

use abi::call::{REMEMBERED_VALUES, Registers};

use crate::{memory, process, stack, thread};

const INLINE_SLOTS: usize = 16;

#[derive(Clone, Copy)]
struct Call {
    /// 0 in an empty slot.
    stack_pointer: u64,
    function: u64,
    caller: u64,
    values: [u64; REMEMBERED_VALUES],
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
    fn slots(&mut self) -> &mut [Call] {
        if self.larger.is_null() {
            return &mut self.inline;
        }
        // SAFETY: this table allocated that many.
        unsafe { core::slice::from_raw_parts_mut(self.larger, self.larger_slots) }
    }

    fn insert(&mut self, call: Call) -> Option<()> {
        if self.count * 2 >= self.slots().len() {
            self.grow()?;
        }
        let (_, slot) = find(self.slots(), call.stack_pointer, call.function)?;
        self.count += usize::from(core::mem::replace(slot, call).stack_pointer == 0);
        Some(())
    }

    fn remove(&mut self, stack_pointer: u64, function: u64) -> Option<Call> {
        let slots = self.slots();
        let (mut index, slot) = find(slots, stack_pointer, function)?;
        let removed = take(slot)?;
        // Those that it pushed along move back, so that no search stops short of them.
        loop {
            index = (index + 1) & (slots.len() - 1);
            let Some(call) = take(slots.get_mut(index)?) else { break };
            *find(slots, call.stack_pointer, call.function)?.1 = call;
        }
        self.count -= 1;
        Some(removed)
    }

    #[cold]
    fn grow(&mut self) -> Option<()> {
        let count = self.slots().len() * 4;
        let larger = memory::allocate::<Call>(count)?;
        // SAFETY: the memory is new, and zeros are empty slots.
        let slots = unsafe { core::slice::from_raw_parts_mut(larger, count) };
        for call in self.slots().iter_mut().filter_map(take) {
            *find(slots, call.stack_pointer, call.function)?.1 = call;
        }
        (self.larger, self.larger_slots) = (larger, count);
        Some(())
    }
}

#[inline]
fn take(slot: &mut Call) -> Option<Call> {
    let call = (slot.stack_pointer != 0).then_some(*slot);
    slot.stack_pointer = 0;
    call
}

/// The slot of a call, or the empty one where it belongs.
#[inline]
fn find(slots: &mut [Call], stack_pointer: u64, function: u64) -> Option<(usize, &mut Call)> {
    let mask = slots.len().wrapping_sub(1);
    let mut index = ((stack_pointer ^ function).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & mask;
    loop {
        let call = slots.get(index)?;
        if call.stack_pointer == 0 || (call.stack_pointer == stack_pointer && call.function == function) {
            return Some((index, slots.get_mut(index)?));
        }
        index = (index + 1) & mask;
    }
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_remember(registers: &Registers, function: u64) {
    let (stack_pointer, caller) = (registers.rsp, stack::caller(registers));
    let call = Call { stack_pointer, function, caller, values: registers.remembered };
    thread::with(stack_pointer, |thread| thread.calls.insert(call).unwrap_or_else(process::count_lost_event));
}

/// Whether this exit ends a call of `function`. Functions that jump to the same code share its exits.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_recall(registers: &mut Registers, function: u64) -> bool {
    let call = thread::with(registers.rsp, |thread| thread.calls.remove(registers.rsp, function)).flatten();
    call.filter(|call| call.caller == stack::caller(registers)).map(|call| registers.remembered = call.values).is_some()
}
