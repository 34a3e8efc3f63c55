//! Classes for a thread other than the reporter's.
#![allow(dead_code)]

use std::hash::BuildHasher;
use std::sync::{Arc, mpsc};

use agent::Layout;
use foldhash::HashMap;

use super::{Class, Sighting, Task};
use crate::report::Reporter;

/// It starts afresh at this many answers.
const MOST_REMEMBERED: usize = 1 << 16;

/// Asks the reporter's thread once for each global and each site, and waits for the answer.
pub struct Classes {
    reporter: Arc<Reporter>,
    /// The layouts that the keys mention are kept, so that no other gets one's address.
    known: HashMap<u64, (Option<Arc<Class>>, Arc<Layout>)>,
}

impl Classes {
    pub fn new(reporter: Arc<Reporter>) -> Self {
        Self { reporter, known: HashMap::default() }
    }

    pub fn of(&mut self, layout: &Arc<Layout>, lock: Sighting<'_>) -> Option<Arc<Class>> {
        if self.known.len() == MOST_REMEMBERED {
            self.known.clear();
        }
        let Sighting { address, created_at, stack } = lock;
        let global = layout.locate(address).map(|_| address);
        let key = self.known.hasher().hash_one((Arc::as_ptr(layout), global, created_at, stack));
        let ask = || {
            let (answer, answers) = mpsc::channel();
            let layout = Arc::clone(layout);
            self.reporter.classes(Task::Classify { layout, address, created_at, stack: stack.into(), answer });
            answers.recv().ok().flatten()
        };
        self.known.entry(key).or_insert_with(|| (ask(), Arc::clone(layout))).0.clone()
    }
}
