//! Follows the threads of one process.

use std::sync::Arc;

use agent::{Holding, Layout, Program, ThreadId, Threading};
use foldhash::HashMap;

use super::Engine;
use super::views::{Use, Views};
use crate::locks::{Scopes, barriers};

pub struct Member {
    pub program: Program,
    pub engine: Engine,
    pub layout: Arc<Layout>,
    /// Only of the threads that have used a watched variable under a lock.
    views: HashMap<ThreadId, Views>,
    scopes: Scopes,
    has_whole_past: bool,
}

impl Member {
    pub fn new(program: &Program) -> Self {
        let (engine, layout, views, scopes) = Default::default();
        let mut member = Self { program: program.clone(), engine, layout, views, scopes, has_whole_past: true };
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
        if self.scopes.take(order, thread, Some(threading)) {
            return;
        }
        match threading {
            Threading::Spawned { child } => order.spawned(own, lock_graph::ThreadId(child.0)),
            Threading::Ended { handle } => order.ended(own, handle),
            Threading::Joined { handle } => order.joined(own, handle),
            Threading::Arrived { barrier } => barriers::arrived(order, own, barrier),
            Threading::Departed { barrier } => barriers::departed(order, own, barrier),
            Threading::HeldFromBefore => {
                self.views.remove(&thread);
                self.engine.forget_accesses(own);
            }
            Threading::Gap => self.forget_past(),
        }
    }

    /// The thread holds these at an event.
    pub fn holds(&mut self, thread: ThreadId, holding: &[Holding]) {
        self.scopes.take(self.engine.order(), thread, None);
        if let Some(views) = self.views.get_mut(&thread) {
            views.keep(thread, holding, &mut self.engine);
        }
    }

    /// That event is the use of a watched variable.
    pub fn uses(&mut self, thread: ThreadId, holding: &[Holding], used: &Use) {
        let views = self.views.entry(thread).or_insert_with(if self.has_whole_past {
            Views::default
        } else {
            Views::after_gap
        });
        views.add(thread, holding, used, &mut self.engine);
    }

    /// The other threads may have been cut off in the middle of a view.
    pub fn end(&mut self) {
        self.close_views(self.program.first_thread);
    }

    /// Where events are dropped, only the next event shows that the last ones were not.
    fn close_views(&mut self, thread: ThreadId) {
        if let Some(mut views) = self.views.remove(&thread).filter(|_| self.has_whole_past) {
            views.keep(thread, &[], &mut self.engine);
        }
    }
}
