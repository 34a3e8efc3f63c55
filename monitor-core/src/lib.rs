//! Checks the properties of an rvtrace spec on a stream of events.
#![forbid(unsafe_code)]

pub mod builder;
mod event;
mod monitor;
mod violation;

pub use event::{Record, RecordError, Time, Value};
pub use language;
pub use monitor::{Function, Monitor, Refusal};
pub use violation::{Binding, Verdict, Violation, Witnessed};
