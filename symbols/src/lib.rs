//! ELF, DWARF, demangling and unwinding.
//!
//! Files are untrusted: what cannot be read counts as absent. Opening a [`Module`] reads only its headers, since that
//! delays a program's start.

mod budget;
mod call_frames;
mod copies;
mod coverage;
mod cpp_grammar;
mod cpp_names;
mod debug_file;
mod debug_files;
mod declarations;
mod definitions;
mod dwarf;
mod elf;
mod entries;
mod epilogues;
mod fields;
mod footprint;
mod index;
mod inlining;
mod instances;
mod joins;
mod landing_pads;
mod libraries;
mod lines;
mod listed;
mod locations;
mod markers;
mod module;
mod name_filter;
mod names;
mod owners;
mod parameters;
mod passing;
mod reader;
mod regions;
mod repeats;
mod rust_names;
mod scopes;
mod selectors;
mod signature;
mod slots;
mod spans;
mod stretches;
mod structors;
mod symbol_table;
mod symbolizer;
mod triviality;
mod type_names;
mod types;
mod unit_root;
mod unwind;
mod whereabouts;

pub use copies::Copied;
pub use debug_file::hex;
pub use debug_files::{Candidate, DebugFiles};
pub use declarations::Declarations;
pub use definitions::{Definition, without_dots};
pub use fields::{Bits, Field};
pub use libraries::Libraries;
pub use listed::Listed;
pub use markers::Marker;
pub use module::{Module, ModuleError, Segment};
pub use names::{Variant, demangle, may_have_path, path_of, without_arguments};
pub use owners::{Elements, GlobalLock, Owner, Traced, Trail, mentions_lock};
pub use selectors::Selector;
pub use signature::Signature;
pub use slots::SlotTarget;
pub use structors::Role;
pub use symbol_table::{CLibrary, Function, NameStart, Variable};
pub use symbolizer::{DataName, Frame, FunctionName, Location, NoLocation, Symbolizer};
pub use types::{TypeId, TypeKind};
pub use unwind::UnwindRule;
pub use whereabouts::{Arithmetic, Whereabouts};

/// An address as a module's file has it, before the loader adds its bias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);
