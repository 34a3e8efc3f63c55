//! The batches of a trace, parsed by whichever thread that judges has time.
//!
//! A thread that only parsed would share a core with one of those, and so hold all of them back.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Mutex;

use language::spec::Spec;

use crate::mutex::lock;
use crate::trace::{self, Batch};

/// How many batches may be parsed ahead, which bounds memory.
const MOST_READY: usize = 4;
/// One to take and one to leave, since another thread may have the parser by the next time.
const ENOUGH_READY: usize = 2;

pub struct Supply {
    parser: Mutex<Box<dyn Iterator<Item = Batch> + Send>>,
    ready: Mutex<VecDeque<Batch>>,
    /// Whether the next batch may be long in coming. A thread that waited for it could not pass on the last.
    may_wait: bool,
}

impl Supply {
    /// For a source that never keeps a reader waiting.
    pub fn shared(spec: &Spec, source: impl Read + Send + 'static) -> Self {
        // The threads are never joined if the check ends early, so the spec must outlive it.
        Self::new(trace::batches(Box::leak(Box::new(spec.clone())), source), false)
    }

    /// With a thread that only parses, after all.
    pub fn parsed_apart(spec: &Spec, source: impl Read + Send + 'static) -> io::Result<Self> {
        Ok(Self::new(trace::read(spec, source)?, true))
    }

    fn new(batches: impl Iterator<Item = Batch> + Send + 'static, may_wait: bool) -> Self {
        Self { parser: Mutex::new(Box::new(batches.fuse())), ready: Mutex::default(), may_wait }
    }

    pub fn next(&self) -> Option<Batch> {
        while self.stock_up_to(ENOUGH_READY) {}
        let take_ready = || lock(&self.ready).pop_front();
        take_ready().or_else(|| {
            let mut parser = lock(&self.parser);
            take_ready().or_else(|| parser.next())
        })
    }

    /// Parses a batch for a thread that would otherwise be idle, and says whether it did.
    pub fn stock_up(&self) -> bool {
        self.stock_up_to(MOST_READY)
    }

    fn stock_up_to(&self, count: usize) -> bool {
        let is_wanted = !self.may_wait && lock(&self.ready).len() < count;
        let Some(Ok(mut parser)) = is_wanted.then(|| self.parser.try_lock()) else { return false };
        parser.next().map(|batch| lock(&self.ready).push_back(batch)).is_some()
    }
}
