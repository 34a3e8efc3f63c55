//! Judges a trace on several threads, each with the monitor of one shard.
//!
//! A batch goes from one thread to the next, and gathers their findings on its way. The caller's thread is the last. So
//! no slice is shared, each record is reported as it arrives, and only a few batches wait at any time.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::{io, iter, thread};

use language::spec::Spec;
use monitor_core::shard::{Placed, Shard};
use monitor_core::{Answer, Monitor, Verdict};

use super::supply::Supply;
use crate::trace::{Ahead, Batch, Pastime};

/// What a main thread usually has.
const STACK_SIZE: usize = 8 << 20;

type Batches = Box<dyn Iterator<Item = (Batch, Vec<Placed>)> + Send>;

/// The threads beside the caller's. It gives each batch once they have judged it.
pub struct Crew {
    batches: Batches,
    endings: Receiver<Ending>,
    has_ended: bool,
}

/// What they say at the end of the trace.
#[derive(Default)]
pub struct Ending {
    pub findings: Vec<Placed>,
    pub answers: Vec<Answer>,
    pub interim_answers: Vec<Answer>,
    pub verdicts: Vec<(usize, Option<Verdict>)>,
}

impl Crew {
    /// Starts a thread for each shard, of which there may be none. The spec must have been compiled before.
    pub fn start(spec: &Spec, shards: &[Shard], supply: Supply, is_prefix: bool) -> io::Result<Self> {
        let supply = Arc::new(supply);
        let source = supply.clone();
        let mut batches: Batches = Box::new(iter::from_fn(move || Some((source.next()?, Vec::new()))));
        let pastime: Pastime = Arc::new(move || supply.stock_up());
        let (teller, endings) = mpsc::channel();
        for &shard in shards {
            let (spec, teller) = (spec.clone(), teller.clone());
            let thread = thread::Builder::new().name("judge".into()).stack_size(STACK_SIZE);
            batches = Box::new(Ahead::on(thread, pastime.clone(), move |send| {
                let mut monitor = Monitor::leaving_races(&spec).expect("the spec has been compiled before");
                monitor.confine_to(shard);
                // This goes on past the last batch, so that a crash of the thread before is passed on.
                for (batch, mut findings) in batches {
                    // The caller's monitor refuses the same record, and says so.
                    _ = super::feed(&batch, &mut monitor);
                    findings.extend(monitor.placed_findings());
                    let is_last = batch.is_last;
                    if !send((batch, findings)) {
                        break;
                    } else if is_last {
                        _ = teller.send(Ending::of(&mut monitor, is_prefix));
                    }
                }
                // The process is about to end, and freeing millions of slices takes time.
                std::mem::forget(monitor);
            })?);
        }
        Ok(Self { batches, endings, has_ended: false })
    }

    /// Waits for them, after the last batch.
    pub fn finish(self) -> Ending {
        self.batches.for_each(drop);
        let mut all = Ending::default();
        for ending in self.endings.try_iter() {
            all.findings.extend(ending.findings);
            all.answers.extend(ending.answers);
            all.interim_answers.extend(ending.interim_answers);
            all.verdicts.extend(ending.verdicts);
        }
        all
    }
}

impl Iterator for Crew {
    type Item = (Batch, Vec<Placed>);

    /// It does not wait after the last, so that the caller can end its own slices while they end theirs.
    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended { None } else { self.batches.next().inspect(|(batch, _)| self.has_ended = batch.is_last) }
    }
}

impl Ending {
    fn of(monitor: &mut Monitor, is_prefix: bool) -> Self {
        if !is_prefix {
            monitor.finish();
        }
        Self {
            findings: monitor.placed_findings(),
            answers: monitor.answers(),
            interim_answers: monitor.interim_answers(),
            verdicts: monitor.shard_verdicts(),
        }
    }
}
