//! Locking that outlasts the crash of a thread.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The counts behind these mutexes are still right after a crash, and the exit status depends on them.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
