//! The probe plan and the code generated from it.
//!
//! A [`Plan`] says what to do at which moments of which functions. A back end lowers it for one module at a time.

pub mod inline;
mod plan;

pub use inline::Obstacle;
pub use language::pointcut::{FunctionPattern, Target};
pub use language::spec::EventId;
pub use plan::{Backend, LockKind, Options, Plan, PlanError, TargetId};
