//! The probe plan and the code generated from it.

mod plan;

pub use plan::*;
