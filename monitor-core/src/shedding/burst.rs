//! Stops a step that would multiply a property's memory before anyone could shed it.
//!
//! Such a step is deep inside an engine, and its half-made state is of no use. So it is left by unwinding.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use super::LEAST_SHED;

/// Says whether there is room for so many more bytes.
pub type Gauge = fn(usize) -> bool;

thread_local! {
    /// During guarded work: its gauge, and what has been claimed since that was last asked.
    static GUARD: Cell<Option<(Gauge, usize)>> = const { Cell::new(None) };
}

struct NoRoom;

/// Comes before memory is taken in a loop that the size of a table bounds, and not that of the spec.
#[inline]
pub fn claim(bytes: usize) {
    if let Some((has_room, claimed)) = GUARD.get() {
        settle(has_room, claimed.saturating_add(bytes));
    }
}

#[cold]
fn settle(has_room: Gauge, claimed: usize) {
    if claimed >= LEAST_SHED && !has_room(claimed) {
        panic::resume_unwind(Box::new(NoRoom));
    }
    GUARD.set(Some((has_room, if claimed < LEAST_SHED { claimed } else { 0 })));
}

/// `None` if the work was stopped. What it was changing must then be thrown away.
pub fn guarded<T>(gauge: Option<Gauge>, work: impl FnOnce() -> T) -> Option<T> {
    let outer = GUARD.replace(gauge.filter(|_| cfg!(panic = "unwind")).map(|gauge| (gauge, 0)));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    GUARD.set(outer);
    match outcome {
        Err(cause) if !cause.is::<NoRoom>() => panic::resume_unwind(cause),
        outcome => outcome.ok(),
    }
}
