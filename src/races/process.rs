//! Follows the threads of one process.

use std::sync::Arc;

use agent::{Layout, Program, ThreadId, Threading};
use foldhash::HashMap;

use super::Engine;
use super::views::Views;

pub struct Member {
    pub program: Program,
    pub engine: Engine,
    pub layout: Arc<Layout>,
    /// Only of the threads that have used a watched variable under a lock.
    pub views: HashMap<ThreadId, Views>,
    has_whole_past: bool,
}

impl Member {
    pub fn new(program: &Program) -> Self {
        let (engine, layout, views) = Default::default();
        let mut member = Self { program: program.clone(), engine, layout, views, has_whole_past: true };
        if program.was_running {
            member.forget_past();
        }
        member
    }

    pub fn forget_past(&mut self) {
        self.has_whole_past = false;
        self.views.clear();
        self.engine.forget_past();
    }

    pub fn follow(&mut self, thread: ThreadId, threading: Threading) {
        if !matches!(threading, Threading::Gap | Threading::HeldFromBefore) {
            self.close_views(thread);
        }
        let (own, order) = (lock_graph::ThreadId(thread.0), self.engine.order());
        match threading {
            Threading::Spawned { child } => order.spawned(own, lock_graph::ThreadId(child.0)),
            Threading::Ended { handle } => order.ended(own, handle),
            Threading::Joined { handle } => order.joined(own, handle),
            Threading::Arrived { barrier } => order.arrived(own, barrier),
            Threading::Departed { barrier } => order.departed(own, barrier),
            Threading::HeldFromBefore => {
                self.views.remove(&thread);
                self.engine.forget_accesses(own);
            }
            Threading::Gap => self.forget_past(),
        }
    }

    /// The other threads may have been cut off in the middle of a view, and so may all of a process that goes on.
    pub fn end(&mut self) {
        if self.has_whole_past {
            self.close_views(self.program.first_thread);
        }
    }

    fn close_views(&mut self, thread: ThreadId) {
        if let Some(mut views) = self.views.remove(&thread) {
            views.keep(thread, &[], &mut self.engine);
        }
    }
}
