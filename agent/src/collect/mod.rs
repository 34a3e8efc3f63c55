//! Turns the records of any back end into what the observer hears.

pub mod collector;
pub mod records;
pub mod unwind;
mod values;
