//! What the lock analysis takes from outside its events: the clock, and the present names of threads.

use std::time::Instant;

use agent::{Process, ThreadId, Tid};

/// A search for long cycles may cover the whole graph, so the next waits this many times as long as it took.
const SEARCH_REST: u32 = 16;

/// What came from outside during one step. A recording has it, so that a replay takes the same course.
#[derive(Debug, Default)]
pub struct Asides {
    pub has_searched: bool,
    pub names: Vec<(ThreadId, String)>,
}

pub enum Outside {
    Live { next_search: Instant, heard: Asides },
    Replayed(Asides),
}

impl Default for Outside {
    fn default() -> Self {
        Self::Live { next_search: Instant::now(), heard: Asides::default() }
    }
}

impl Outside {
    /// Runs a search, unless the last was too recent. Returns whether it did.
    pub fn search_if_rested(&mut self, search: impl FnOnce()) -> bool {
        match self {
            Self::Replayed(asides) => asides.has_searched.then(search).is_some(),
            Self::Live { next_search, heard } => {
                let start = Instant::now();
                let is_rested = start >= *next_search;
                if is_rested {
                    search();
                    (*next_search, heard.has_searched) = (start + start.elapsed() * SEARCH_REST, true);
                }
                is_rested
            }
        }
    }

    pub fn thread_name(&mut self, process: &Process, thread: ThreadId, tid: Tid) -> Option<String> {
        match self {
            Self::Replayed(asides) => asides.names.iter().find(|(own, _)| *own == thread).map(|(_, name)| name.clone()),
            Self::Live { heard, .. } => {
                process.thread_name(tid).inspect(|name| heard.names.push((thread, name.clone())))
            }
        }
    }

    /// What has come since the last call.
    pub fn take(&mut self) -> Asides {
        let (Self::Live { heard: asides, .. } | Self::Replayed(asides)) = self;
        std::mem::take(asides)
    }
}
