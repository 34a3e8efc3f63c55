//! Hands every event to the report, for `--events`.

use std::sync::Arc;

use agent::{Batch, Elapsed, Entry, Happening, ProcessKey, Program};
use language::spec::{EventId, Spec};
use monitor_core::BlindSpot;

use super::Cast;
use super::feed::{arguments, time_of};
use crate::report::{EventLines, Reporter};

/// Lines are handed over at this many bytes, so that the reporter's queue stays small.
const MOST_KEPT: usize = 32 << 10;

pub struct Transcript {
    lines: EventLines,
    reporter: Arc<Reporter>,
}

impl Transcript {
    pub fn new(spec: &Arc<Spec>, reporter: &Arc<Reporter>) -> Self {
        Self { lines: EventLines::new(Arc::clone(spec), reporter.format()), reporter: Arc::clone(reporter) }
    }

    pub fn events(&mut self, entries: &[Entry], batch: &Batch, cast: &Cast) {
        for Entry { time, what } in entries {
            if let &Happening::Event { event, process, tid, ref values, .. } = what
                && let Some(program) = cast.program(process)
            {
                self.lines.event(event, arguments(batch, values), (program.pid, tid), time_of(*time));
            }
            if self.lines.len() >= MOST_KEPT {
                self.flush();
            }
        }
    }

    pub fn lifecycle(&mut self, event: EventId, program: &Program, time: Elapsed) {
        self.lines.lifecycle(event, program, time_of(time));
    }

    pub fn blind_spot(&mut self, spot: &BlindSpot, cast: &Cast) {
        self.lines.blind_spot(spot, |key| Some(cast.program(ProcessKey(key as u32))?.pid));
    }

    pub fn flush(&mut self) {
        if self.lines.len() > 0 {
            self.reporter.lines(self.lines.take());
        }
    }
}
