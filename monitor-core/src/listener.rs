//! What hears a monitor's whole trace beside its properties, to learn from it or to estimate what it lacks.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use language::spec::{EventId, Spec};

use crate::BlindSpot;
use crate::atom::{Atom, Atoms};
use crate::body::Moment;
use crate::log::Log;

/// A process, as its records name it.
pub type Process = Option<i64>;

pub trait Listener: Send {
    /// A declared event that is not derived.
    fn event(&mut self, process: Process, moment: &Moment<'_>, atoms: &Atoms);
    fn shutdown(&mut self, _: Process, _: &Atoms) {}
    fn allow_for(&mut self, spot: &BlindSpot);
    /// The unknown past that comes next has this many events.
    fn count_missing(&mut self, _: u64) {}
    /// The trace has ended, and is whole.
    fn finish(&mut self, _: &Atoms) {}
    fn trace(&self, hold: &mut dyn FnMut(Atom));
}

/// A listener outlives its monitor, so that it can hear many traces.
pub type Shared<L = dyn Listener> = Arc<Mutex<L>>;

pub fn lock<L: ?Sized>(listener: &Shared<L>) -> MutexGuard<'_, L> {
    listener.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn tell(listener: &Shared, records: Range<usize>, (spec, log, atoms): (&Spec, &Log, &Atoms)) {
    let mut listener = lock(listener);
    for number in records {
        let process = log.record(number).process;
        match log.moment(number).filter(|moment| !spec.is_derived(moment.event)) {
            Some(moment) if moment.event > EventId::SHUTDOWN => listener.event(process, &moment, atoms),
            Some(moment) if moment.event == EventId::SHUTDOWN => listener.shutdown(process, atoms),
            _ => {}
        }
    }
}
