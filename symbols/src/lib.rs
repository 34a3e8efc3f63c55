//! ELF, DWARF, demangling and unwinding.
//!
//! Files are untrusted: what cannot be read counts as absent. Opening a [`Module`] reads only its headers, since that
//! delays a program's start.

mod call_frames;
mod debug_file;
mod dwarf;
mod elf;
mod inlining;
mod landing_pads;
mod module;
mod names;
mod regions;
mod symbol_table;
mod symbolizer;
mod types;
mod unwind;
mod variables;

pub use module::{Module, ModuleError, Segment};
pub use names::{Variant, demangle, path_of};
pub use symbol_table::{CLibrary, Function};
pub use symbolizer::{DataName, Frame, FunctionName, Location, NoLocation, Symbolizer};
pub use types::Selector;
pub use unwind::UnwindRule;

/// An address as a module's file has it, before the loader adds its bias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);
