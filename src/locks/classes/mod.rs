//! Lock classes, which stand for all the locks that play one part in a program, and the checks that they allow.
//!
//! Naming a lock may read DWARF, so it happens on the reporter's thread. A process only sends each new way of nesting
//! locks there, as addresses.

mod backlog;
mod class;
mod classed;
mod export;
mod hierarchy;
mod inversions;
mod judge;
mod naming;
mod nestings;

pub use class::{Class, Sighting, Source};
pub use judge::{Judge, Said, Settings, Task};
pub use naming::{ModuleClasses, classify};
pub use nestings::Nestings;
