//! Holds notices back while a process is stopped, since telling one may wait for whoever reads the reports.

use std::sync::{Arc, Mutex, MutexGuard};

use crate::mutex::lock;
use crate::{Batch, Choice, Notice, Observer, Process, ProcessObserver, Progress, Stacks};

pub struct Quiet {
    observer: Arc<dyn Observer>,
    held: Mutex<Option<Vec<Notice>>>,
}

impl Quiet {
    pub fn new(observer: Arc<dyn Observer>) -> Self {
        Self { observer, held: Mutex::new(Some(Vec::new())) }
    }

    /// Tells those that were held back, and later ones as they come.
    pub fn end(&self) {
        let held = self.held().take();
        held.into_iter().flatten().for_each(|notice| self.observer.notice(notice));
    }

    fn held(&self) -> MutexGuard<'_, Option<Vec<Notice>>> {
        lock(&self.held)
    }
}

#[warn(clippy::missing_trait_methods, reason = "a default would hide a call from the observer inside")]
impl Observer for Quiet {
    fn process_started(&self, process: &Process) -> Box<dyn ProcessObserver> {
        self.observer.process_started(process)
    }

    fn events(&self, batch: &Batch, stacks: &Stacks) {
        self.observer.events(batch, stacks);
    }

    fn follows_progress(&self) -> bool {
        self.observer.follows_progress()
    }

    fn progress(&self, more: Progress) {
        self.observer.progress(more);
    }

    fn choice(&self) -> Option<&dyn Choice> {
        self.observer.choice()
    }

    fn notice(&self, notice: Notice) {
        if let Some(held) = &mut *self.held() {
            return held.push(notice);
        }
        self.observer.notice(notice);
    }
}
