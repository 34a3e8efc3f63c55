//! Checks the properties of an rvtrace spec on a stream of events.
#![forbid(unsafe_code)]

mod aggregate;
mod alphabet;
mod arithmetic;
mod atom;
mod automaton;
mod body;
pub mod builder;
mod compile;
mod derivation;
pub mod diagram;
mod engine;
pub mod estimation;
mod event;
mod formula;
mod grammar;
mod harmless;
mod late;
mod listener;
mod log;
mod machine;
pub mod mining;
mod monitor;
mod outlook;
mod reacting;
mod refusal;
mod repeats;
mod rules;
mod scope;
pub mod shard;
mod shedding;
mod slicer;
mod table;
mod unjudged;
mod violation;

pub use derivation::Derived;
pub use event::{BlindSpot, Record, RecordError, Time, Value};
pub use language;
pub use monitor::{Decisive, Function, Monitor};
pub use outlook::{Outlook, Shadowed};
pub use refusal::Refusal;
use refusal::Refused;
pub use repeats::Sites;
pub use shedding::{Gauge, Holder, Shed};
pub use violation::{Answer, Binding, Kind, Verdict, Violation, Witnessed};
