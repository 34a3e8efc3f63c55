//! Hands every event to the report, for `--events`.

use std::sync::Arc;

use agent::{Batch, Elapsed, Entry, Happening, ProcessKey, Program};
use language::spec::{EventId, Spec};
use monitor_core::{BlindSpot, Derived};

use super::feed::{arguments, time_of};
use super::{Cast, origin};
use crate::report::{Caveat, EventLines, Reporter};

/// Lines are handed over at this many bytes, so that the reporter's queue stays small.
const MOST_KEPT: usize = 32 << 10;

pub struct Transcript {
    lines: EventLines,
    reporter: Arc<Reporter>,
    /// How many events were not printed, once any line was not.
    left_out: Option<u64>,
}

impl Transcript {
    pub fn new(spec: &Arc<Spec>, reporter: &Arc<Reporter>) -> Self {
        Self {
            lines: EventLines::new(Arc::clone(spec), reporter.format()),
            reporter: Arc::clone(reporter),
            left_out: None,
        }
    }

    /// `index` is how many events came before these, and `derived` are the ones that they cause.
    pub fn events(&mut self, (entries, mut index): (&[Entry], u64), derived: Vec<Derived>, batch: &Batch, cast: &Cast) {
        let mut derived = derived.into_iter().peekable();
        for Entry { time, what } in entries {
            let &Happening::Event { event, process, tid, stack, ref values } = what else { continue };
            index += 1;
            let pid = cast.program(process).map(|program| program.pid);
            if let Some(pid) = pid {
                self.lines.event(event, arguments(batch, values), (pid, tid), time_of(*time));
            }
            while let Some(caused) = derived.next_if(|caused| caused.origin == origin::new(index, stack)) {
                self.lines.derived(caused, pid.map(|pid| pid.0.into()));
            }
            if self.lines.len() >= MOST_KEPT {
                self.flush();
            }
        }
    }

    pub fn lifecycle(&mut self, event: EventId, program: &Program, time: Elapsed) {
        self.lines.lifecycle(event, program, time_of(time));
    }

    pub fn blind_spot(&mut self, spot: &BlindSpot, missing: Option<u64>, cast: &Cast) {
        self.lines.blind_spot(spot, missing, |key| Some(cast.program(ProcessKey(key as u32))?.pid));
    }

    pub fn flush(&mut self) {
        match self.lines.len() {
            0 => {}
            _ if self.reporter.is_backed_up() => self.leave_out(),
            _ => self.reporter.lines(self.lines.take()),
        }
    }

    fn leave_out(&mut self) {
        let events = self.lines.discard();
        if self.left_out.is_none() {
            self.lines.lose_sight_of_all();
            self.reporter.lines(self.lines.take());
            let message = "from here on, events are not printed while the reader of this output is behind".into();
            self.reporter.remark(Caveat { message, help: None });
        }
        *self.left_out.get_or_insert(0) += events;
    }

    pub fn finish(&mut self) {
        self.flush();
        if let Some(events) = self.left_out {
            self.reporter.caveat(Caveat {
                message: format!("the reader of this output fell behind, so it lacks {events} of the events"),
                help: Some("they were judged all the same; to keep them all, name a file with --output".into()),
            });
        }
    }
}
