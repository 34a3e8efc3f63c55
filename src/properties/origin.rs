//! A slice remembers one number of each event in its witness, so that number has the stack in it.

use agent::StackId;
use monitor_core::Record;

pub const STACK_MASK: u64 = (1 << StackId::BITS) - 1;

/// The index wraps after 34 billion events, which at worst puts a witness that spans that moment out of order.
#[inline]
pub fn new(index: u64, stack: StackId) -> u64 {
    (index << StackId::BITS | u64::from(stack.0)) % (1 << Record::ORIGIN_BITS)
}

pub fn stack(origin: u64) -> StackId {
    StackId((origin & STACK_MASK) as u32)
}
