//! Typed events: what patterns are made from, and what a monitor is fed through.

use std::marker::PhantomData;

use language::spec::EventId;

use super::code::Code;
use super::types::{Arguments, Parameters};
use crate::{Monitor, Record, RecordError};

/// An event whose parameters have the types `P`.
#[derive(Clone, Copy, Debug)]
pub struct Event<P> {
    id: EventId,
    name: &'static str,
    parameters: PhantomData<P>,
}

/// `name(argument, …)`, which is both a formula and a pattern of one event.
#[derive(Clone, Debug)]
pub struct Pattern(pub(super) Code);

/// Comes before every other event of a process.
pub fn startup() -> Pattern {
    Pattern(Code::atom("startup"))
}

/// Comes after the last.
pub fn shutdown() -> Pattern {
    Pattern(Code::atom("shutdown"))
}

impl<P: Parameters> Event<P> {
    /// The one that comes after so many others in its spec.
    pub(super) fn declared(others: usize, name: &'static str) -> Self {
        Self { id: EventId(EventId::SHUTDOWN.0 + 1 + others), name, parameters: PhantomData }
    }

    /// The pattern with these arguments, each a value, a variable or [`ANY`](super::ANY).
    pub fn with(&self, arguments: impl Arguments<P>) -> Pattern {
        Pattern(Code::call(self.name, &arguments.codes()))
    }

    /// Feeds it to the monitor that its builder made.
    pub fn emit(&self, monitor: &mut Monitor, values: P::Values<'_>) -> Result<(), RecordError> {
        self.emit_in(monitor, values, Record::default())
    }

    /// As [`Self::emit`], with the time, thread, process and origin of `context`.
    pub fn emit_in(
        &self,
        monitor: &mut Monitor,
        values: P::Values<'_>,
        context: Record<'_>,
    ) -> Result<(), RecordError> {
        if monitor.spec().events.get(self.id.0).is_none_or(|event| event.name != self.name) {
            return Err(RecordError::UnknownEvent(self.name.to_owned()));
        }
        P::lend(values, |arguments| monitor.feed(&Record { event: Some(self.id), arguments, ..context }))
    }
}
