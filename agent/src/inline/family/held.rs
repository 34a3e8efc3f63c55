//! Threads that wait at an event for the observer's verdict.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use abi::arena::Answer;
use abi::hold::Context;
use abi::record::Kind;

use super::{Asker, Family};
use crate::collect::Record;
use crate::collect::records::Malformed;
use crate::inline::tasks;
use crate::sys::process::PidFd;
use crate::{Inspector, Pid, ProcessHandle};

/// A thread that waits for the verdict on its events. It proceeds once the last clone is dropped, if not before.
#[derive(Clone)]
pub struct HeldThread(Arc<Request>);

struct Request {
    asker: Asker,
    is_refusable: bool,
    context: Context,
    is_refused: AtomicBool,
}

impl HeldThread {
    /// Whether it is about to do some work that it can leave undone.
    pub fn is_refusable(&self) -> bool {
        self.0.is_refusable
    }

    /// Binds it to wait for as long as the answer takes; `false` if it has given up and gone on.
    pub fn keep(&self) -> bool {
        self.0.asker.keep()
    }

    /// Notes that its events have not happened. It must have been [kept](Self::keep).
    pub fn mark_refused(&self) {
        self.0.is_refused.store(true, Relaxed);
    }

    /// Whether that has been noted.
    pub fn is_refused(&self) -> bool {
        self.0.is_refused.load(Relaxed)
    }

    /// Lets it go on with its call.
    pub fn proceed(&self) {
        self.0.asker.proceed();
    }

    /// Has its call give a result without running. An `errno` of 0 leaves that as it is.
    pub fn fail(&self, result: Option<u64>, errno: u16) {
        self.0.asker.answer(Answer::Refuse { result, errno });
    }

    pub(crate) fn context(&self) -> &Context {
        &self.0.context
    }
}

impl PartialEq for HeldThread {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for HeldThread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HeldThread({})", self.0.asker.ring())
    }
}

impl Family<'_> {
    /// Takes the record that ends a group of held events.
    pub(super) fn end_group(&mut self, record: &Record) -> Result<(), Malformed> {
        match (record.head.kind, record.words) {
            (Kind::Unheld, &[events]) => self.collector.release(record, events, None),
            (_, &[events, is_refusable, ref context @ ..]) if let Ok(context) = context.try_into() => {
                let (asker, is_refusable) = (Asker::new(self.inbox, record.ring), is_refusable != 0);
                let request = Request { asker, is_refusable, context, is_refused: AtomicBool::new(false) };
                self.has_held = true;
                self.collector.release(record, events, Some(HeldThread(Arc::new(request))))
            }
            _ => Err(Malformed),
        }
    }

    /// Gives the observer a handle on a new process, if it may need one. The process's word for its id is not enough.
    pub(super) fn offer_handle(&mut self, record: &Record, own_id: Pid) {
        let find = || tasks::find(self.run, &self.runtime, record.process, own_id.leader()).map(|task| task.tid);
        let Some(tid) = self.run.catalog.plan().reacts().then(find).flatten() else { return };
        let (pid, inspector) = (Pid(tid.0), Inspector::of_runtime(self.run, self.runtime.base));
        let descriptor = PidFd::open(pid);
        // If it is still there, the descriptor is of the same process.
        if find() == Some(tid) {
            self.collector.reachable(record, ProcessHandle::new(pid, descriptor, Some(inspector)));
        }
    }
}
