//! ELF, DWARF, demangling and unwinding.

/// An address as a module's file has it, before the loader adds its bias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

/// An executable or library.
#[derive(Debug)]
pub struct Module;
