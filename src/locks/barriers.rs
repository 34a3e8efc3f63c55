//! What arrivals and departures mean. Those with no barrier of their own bracket a completion function.

use lock_graph::{Order, ThreadId};
use probes::BARRIER_COMPLETION;

pub fn arrived(order: &mut Order, thread: ThreadId, barrier: u64) {
    match barrier {
        BARRIER_COMPLETION => order.completed(thread),
        _ => order.arrived(thread, barrier),
    }
}

pub fn departed(order: &mut Order, thread: ThreadId, barrier: u64) {
    match barrier {
        BARRIER_COMPLETION => order.completing(thread),
        _ => order.departed(thread, barrier),
    }
}
