//! Turns the text of an rvtrace spec into a checked spec.

pub mod pointcut;
pub mod spec;
