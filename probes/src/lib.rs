//! The probe plan and the code generated from it.
//!
//! A [`Plan`] says what to do at which moments of which functions. A back end lowers it for one module at a time, from
//! what was [`Found`] there.

mod barriers;
pub mod bpf;
mod budget;
mod compile;
mod deletes;
mod found;
pub mod inline;
mod obstacle;
mod plan;
mod rust;
mod shape;
mod sites;
mod term;
mod typing;
mod x86_64;

pub use abi::call::COMPLETION as BARRIER_COMPLETION;
pub use abi::rust::{GRANULE, SCOPE as RUST_SCOPE};
pub use barriers::{BarrierNames, BarrierRole};
pub use budget::{Budget, Gate, Part, Parts, cost};
pub use compile::{CLibrary, Compiled, Probed, Refusal, Request, Text, Way, compile};
pub use deletes::{Deallocator, Deallocators};
pub use found::{Field, Form, Found, Marker, Parameters, TypeId, TypeKind, Types};
pub use language::expression::Operator;
pub use language::pointcut::{FunctionPattern, Integer, Moment, Period, Subject, Target};
pub use language::spec::EventId;
pub use language::system_calls;
pub use language::value::Type;
pub use obstacle::Obstacle;
pub use plan::{Backend, LockKind, Needs, Options, Plan, PlanError, Reach, TargetId};
pub use rust::{RustNames, is_wanted as is_rust_name_wanted};
pub use shape::{Meaning, Shape, Shapes};
pub use term::{Fetch, Term};
pub use x86_64::Trap;
