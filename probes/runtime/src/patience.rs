//! An attached process waits for an agent that is busy, but not for one that is stopped, as by `SIGSTOP`.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};

use abi::arena::{Answer, Ring};
use abi::record::Kind;

use crate::process::arena;
use crate::ring::{self, Sender};
use crate::{losses, sys};

/// An agent whose pulse stands still for this many nanoseconds is stopped.
const LIMIT: u64 = 1_000_000_000;
/// If one wait takes longer than this, the process has been stopped too.
const LONGEST_WAIT: u64 = 100_000_000;

/// Whether the process has gone on without probes that it asked for. A fork inherits it.
static LACKS_PROBES: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn lacks_probes() -> bool {
    LACKS_PROBES.load(Relaxed)
}

/// Sends a request and waits for its answer, unless the agent is dead or stopped.
pub fn ask(sender: Sender, kind: Kind, words: &[u64]) -> Option<Answer> {
    // The agent would write to all code that lacks probes, and some of that may be running by now.
    if lacks_probes() && kind != Kind::Exec {
        return None;
    }
    if arena().pulse.load(Relaxed) == 0 {
        return sender.ask_with(kind, words.len(), usize::MAX, |record| record.extend(words));
    }
    let answer = ask_while_it_runs(sender, kind, words);
    if answer.is_none() && arena().agent_is_alive() && kind != Kind::Mappings {
        LACKS_PROBES.fetch_or(kind != Kind::Exec, Relaxed);
        sender.send(Kind::WentOn, &[(kind == Kind::Exec).into()]);
    }
    answer
}

/// Tells the agent that a new fork lacks probes, if its parent does.
pub fn forked(sender: Sender) {
    if lacks_probes() {
        sender.send(Kind::WentOn, &[0]);
    }
}

fn ask_while_it_runs(sender: Sender, kind: Kind, words: &[u64]) -> Option<Answer> {
    let (reader, mut watch) =
        (&sender.ring.reader.0, Watch { ring: sender.ring, pulse: arena().pulse.load(Relaxed), still_for: 0 });
    loop {
        let tail = reader.tail.load(Relaxed);
        if watch.is_stopped() {
            return None;
        } else if sender.ring.is_asking.load(Relaxed) != 0 && reader.answered().is_none() {
            watch.wait(reader.answer_futex(), 0)?;
        } else if !losses::has_room(sender, words.len()) {
            reader.waiting.store(1, Relaxed);
            watch.wait(&reader.tail, tail)?;
        } else {
            break;
        }
    }
    let mut answer = sender.ask_with(kind, words.len(), 0, |record| record.extend(words));
    while answer.is_none() && !(watch.is_stopped() && reader.withdraw()) {
        watch.wait(reader.answer_futex(), 0)?;
        answer = sender.await_answer(0);
    }
    answer
}

/// Waits for the agent once, and says for how long. A signal may cut a wait short, so it takes the clock to add them up.
pub fn timed_wait(ring: &Ring, futex: &AtomicU32, value: u32) -> Option<u64> {
    let start = sys::monotonic();
    ring::wait_for_agent(ring, futex, value)?;
    Some(sys::monotonic().zip(start).map_or(ring::ONE_WAIT, |(end, start)| end.wrapping_sub(start).min(LONGEST_WAIT)))
}

struct Watch {
    ring: &'static Ring,
    pulse: u32,
    still_for: u64,
}

impl Watch {
    /// What one wait has found out, no other of the family has to.
    fn is_stopped(&self) -> bool {
        arena().stopped_at.load(Relaxed) == arena().pulse.load(Relaxed)
    }

    fn wait(&mut self, futex: &AtomicU32, value: u32) -> Option<()> {
        self.still_for += timed_wait(self.ring, futex, value)?;
        let pulse = arena().pulse.load(Relaxed);
        if pulse != self.pulse {
            (self.pulse, self.still_for) = (pulse, 0);
        } else if self.still_for >= LIMIT {
            arena().stopped_at.store(pulse, Relaxed);
        }
        Some(())
    }
}
