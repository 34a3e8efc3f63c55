//! Holds up the exit of the program until the report is whole. A supervisor that sees that exit may kill the watcher at
//! once, as the kernel does when the first process of a container ends.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::Kept;
use crate::inline::Asker;
use crate::run::Run;
use crate::sys::futex::SignOfLife;
use crate::sys::ptrace::{Stop, Tracee};
use crate::{Tid, procfs};

/// Half of what a container gets to stop, by default.
const LONGEST_HOLD: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(5);

/// A thread of the first process that waits to hear that it may call `exit_group`.
pub struct Exiting {
    pub tid: Tid,
    pub asker: Asker,
}

impl Exiting {
    /// The hold ends with the thread that this starts, and so with the watcher at the latest.
    pub fn hold(self, run: &Arc<Run>) {
        let run = run.clone();
        // If there is no thread to be had, the asker is dropped and so proceeds.
        let _ = thread::Builder::new().spawn(move || run.kept.iter().for_each(|kept| self.hold_here(&run, kept)));
    }

    fn hold_here(&self, run: &Run, kept: &Kept) {
        if !kept.is_last() {
            self.asker.proceed();
        } else if procfs::tasks(kept.pid).all(|tid| tid == self.tid || !procfs::is_alive(tid)) {
            // This takes no ptrace, which a program that has changed its user may be out of reach of.
            let _holding = SignOfLife::new(&self.asker.inbox.arena.header().exit_holder);
            self.asker.proceed();
            self.end_run(run, kept);
        } else {
            // Other threads must not run on after the program's destructors, so the kernel has to kill them first.
            let tracee = Tracee::seize_for_exit(self.tid);
            self.asker.proceed();
            if tracee.and_then(|mut tracee| tracee.take_stop(None)).is_ok_and(|stop| stop == Stop::Spawn) {
                self.end_run(run, kept);
            }
        }
    }

    fn end_run(&self, run: &Run, kept: &Kept) {
        self.asker.inbox.replaced(kept.pid);
        if kept.pid.is_first_of_namespace() {
            run.begin_finishing();
        }
        // A daemon may announce itself only now.
        let start = Instant::now();
        while kept.is_last() && start.elapsed() < LONGEST_HOLD {
            thread::sleep(POLL);
        }
    }
}
