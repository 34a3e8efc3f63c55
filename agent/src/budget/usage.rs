//! How much processor time the watched processes use.

use foldhash::HashMap;

use crate::{Pid, procfs};

/// The time of a process that ends passes to the parent that waits for it, so the sum counts short-lived ones too.
#[derive(Default)]
pub struct Usage {
    /// With how many programs each has. The next may start before the last is seen to end.
    processes: HashMap<Pid, u32>,
    last: Option<u64>,
}

impl Usage {
    pub fn started(&mut self, pid: Pid) {
        *self.processes.entry(pid).or_default() += 1;
    }

    pub fn ended(&mut self, pid: Pid) {
        self.processes.entry(pid).and_modify(|programs| *programs -= 1);
        if self.processes.get(&pid) == Some(&0) {
            self.processes.remove(&pid);
        }
    }

    /// The nanoseconds since the last call; `None` after a skip. They are below 0 if some have gone with an orphan.
    pub fn since_last(&mut self) -> Option<f64> {
        let now = self.processes.keys().filter_map(|&pid| procfs::time_used(pid)).sum();
        self.last.replace(now).map(|last| now as f64 - last as f64)
    }

    pub fn skip(&mut self) {
        self.last = None;
    }
}
