//! Closes links out of everybody's way. The kernel waits for every processor each time, and such waits can overlap.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use super::loader::Link;
use crate::mutex::lock;

const MOST_THREADS: usize = 64;
/// A run that is about to end leaves its links to another process, and should not be caught closing them.
const DELAY: Duration = Duration::from_millis(100);
/// Half of the time that a thread waits in its probe.
const HEAD_START: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Closing(Arc<Mutex<Vec<Link>>>);

impl Closing {
    pub fn later(&self, links: Vec<Link>) {
        let mut waiting = lock(&self.0);
        if waiting.is_empty() && !links.is_empty() {
            let waiting = self.0.clone();
            let _ = std::thread::Builder::new().spawn(move || {
                std::thread::sleep(DELAY);
                let links = std::mem::take(&mut *lock(&waiting));
                now(links);
            });
        }
        waiting.extend(links);
    }

    pub fn take(&self) -> Vec<Link> {
        std::mem::take(&mut lock(&self.0))
    }
}

pub fn now(mut links: Vec<Link>) {
    let each = links.len().div_ceil(MOST_THREADS);
    std::thread::scope(|scope| {
        while !links.is_empty() {
            let share = links.split_off(links.len().saturating_sub(each));
            let _ = std::thread::Builder::new().spawn_scoped(scope, || drop(share));
        }
    });
}

/// Returns when the breakpoints are likely to be out. The rest of the closing waits for every thread that is in a probe.
pub fn begin(links: Vec<Link>) {
    let (closing, closed) = mpsc::channel::<()>();
    let _ = std::thread::Builder::new().spawn(move || {
        now(links);
        drop(closing);
    });
    let _ = closed.recv_timeout(HEAD_START);
}
