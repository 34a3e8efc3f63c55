//! Writes jumps into code that is in use, with no breakpoint: all threads are stopped, and none is left in the way.

use std::io;
use std::ops::Range;
use std::time::Duration;

use foldhash::HashMap;
use probes::inline::Moved;

use super::frozen::{Frozen, visit};
use super::ledger::{Change, Ledger};
use crate::Pid;
use crate::error::Unwatchable;
use crate::sys::ptrace::SYSCALL_BYTES;

/// How often a thread may be found inside a window before it is taken to stay there.
const ATTEMPTS: u32 = 8;

impl Frozen {
    /// Moves whatever would go on inside a window to the same place in its trampoline.
    pub fn vacate(&self, ledger: Ledger, moved: impl Iterator<Item = Moved>) -> io::Result<()> {
        let (mut inner, mut after_call) = (HashMap::default(), HashMap::default());
        let resting: foldhash::HashSet<_> = self.contexts.iter().map(|context| context.code()).collect();
        for Moved { original, copy, is_first, is_system_call } in moved {
            if !is_first && resting.contains(&original) {
                inner.insert(original, copy);
            }
            if is_system_call {
                after_call.insert(original + SYSCALL_BYTES, copy + SYSCALL_BYTES);
            }
        }
        let changes: Vec<_> = inner.iter().map(|(&original, &copy)| Change::Copy { original, copy }).collect();
        ledger.add(&self.memory, &changes)?;
        self.redirect(|context| {
            let restartable = after_call.get(&context.code()).filter(|_| context.is_in_system_call());
            restartable.or(inner.get(&context.code())).copied()
        })
    }

    /// Writes a jump over the start of a window once that is empty; `false` if it never is.
    pub fn write_jump(pid: Pid, window: Range<u64>, jump: &[u8]) -> Result<bool, Unwatchable> {
        let jump = jump.to_vec();
        visit(pid, move || {
            for attempt in 0..ATTEMPTS {
                let frozen = Self::new(pid)?;
                let mut places = frozen.contexts.iter().map(|it| it.code().wrapping_sub(it.is_in_system_call().into()));
                if !places.any(|place| window.start < place && place < window.end) {
                    return frozen.memory.write(window.start, &jump).map(|()| true).map_err(Unwatchable::Sealed);
                }
                drop(frozen);
                std::thread::sleep(Duration::from_micros(100 << attempt));
            }
            Ok(false)
        })?
    }
}
