//! The engine for rules: events join, add and remove indexed facts.
//!
//! The slices of a process share one store, in which each fact starts with the binding of its slice. `intervals` has the
//! rules whose facts are spans of time, which are kept in their order.

mod book;
mod checker;
mod facts;
mod findings;
mod firing;
pub mod intervals;
mod late;
mod plan;
mod tally;
mod terms;

pub use checker::RuleChecker;
pub use late::can_fail_late;
