//! Shows attached processes and services that rvtrace is running, however long it takes over an answer.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use crate::run::Run;

/// Far shorter than the time after which the runtime takes the agent to be stopped.
const INTERVAL: Duration = Duration::from_millis(100);

/// Keeps the pulse of every family going for as long as the run lasts.
pub fn start(run: &Arc<Run>) -> io::Result<()> {
    let run = Arc::downgrade(run);
    let keep_beating = move || {
        while run.upgrade().map(|run| run.beat()).is_some() {
            std::thread::sleep(INTERVAL);
        }
    };
    std::thread::Builder::new().name("pulse".into()).spawn(keep_beating).map(drop)
}
