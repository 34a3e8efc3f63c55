//! Plain evaluators that follow the language's definitions word for word, on whole traces and at any cost.
//! They share no code with the monitor.

pub mod event;
pub mod formula;
mod grammar;
pub mod intervals;
pub mod lasso;
mod machine;
pub mod pattern;
pub mod rules;
pub mod run;
pub mod slice;
pub mod slicing;
pub mod value;

/// Where the language lets a monitor choose when to settle a verdict, the two ends of that choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timing {
    /// When it must be settled.
    Latest,
    /// When it is certain.
    Earliest,
}
