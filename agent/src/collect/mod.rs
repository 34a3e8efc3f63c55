//! Turns the records of any back end into what the observer hears.

pub mod collector;
mod held;
pub mod records;
mod run;
pub mod unwind;
mod values;

pub use run::{Record, Run};
