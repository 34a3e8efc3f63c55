//! Ends an attachment. The runtime stays mapped, for the threads that are still inside it.

use std::time::Duration;

use foldhash::HashSet;

use super::frozen::{Frozen, visit};
use super::residue::Residue;
use crate::Pid;
use crate::error::Unwatchable;
use crate::procfs::{self, Maps, Memory};
use crate::run::Run;

/// A process may be on its way through an `execve` or `vfork`.
const ATTEMPTS: u32 = 6;

/// Hands over the last events, and then restores the code of every process that has probes.
pub fn detach(run: &Run) {
    // While some probes are out and others are not, they tell half a story.
    run.finish();
    run.supervisor.finish();
    let (mut pending, mut seen) = (run.survivors(), HashSet::default());
    while let Some(pid) = pending.pop() {
        if !seen.insert(pid) {
            continue;
        }
        let mut attempts = (0..ATTEMPTS).map(|attempt| {
            std::thread::sleep(Duration::from_millis((1 << attempt) - 1) * 4);
            restore(pid).or_else(|reason| if procfs::is_running(pid) { Err(reason) } else { Ok(()) })
        });
        if let Some(Err(reason)) = attempts.next().filter(|first| first.is_err() && !attempts.any(|it| it.is_ok())) {
            let help = "they do nothing now, and the next attachment takes them out";
            run.unwatched(pid, procfs::name(pid), format!("its probes were left in, since {reason}"), help);
        }
        // A fork that nobody has heard of has the probes too.
        pending.extend(procfs::tasks(pid).flat_map(procfs::children));
    }
}

fn restore(pid: Pid) -> Result<(), Unwatchable> {
    let Some(tid) = procfs::living_task(pid) else { return Ok(()) };
    let (Ok(memory), Ok(maps)) = (Memory::open(tid), Maps::read(tid)) else { return Ok(()) };
    if !abandoned(&memory, &maps).any(|residue| residue.has_changes(&memory)) {
        return Ok(());
    }
    visit(pid, move || {
        let frozen = Frozen::new(pid)?;
        abandoned(&frozen.memory, &frozen.maps).try_for_each(|it| it.undo(&frozen)).map_err(Unwatchable::Sealed)
    })?
}

/// Another rvtrace may have attached by now.
fn abandoned(memory: &Memory, maps: &Maps) -> impl Iterator<Item = Residue> {
    Residue::all(memory, maps).into_iter().filter(|residue| !residue.is_alive)
}
