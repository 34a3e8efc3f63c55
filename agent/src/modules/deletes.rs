//! Gathers the functions by which a C++ module frees memory.

use probes::{Deallocator, Deallocators};
use symbols::{CLibrary, Module};

use super::search::is_system_library;
use super::slots::with_slots;

/// `None` for a module that defines no `operator delete`.
pub fn names(module: &Module) -> Option<Deallocators> {
    let is_delete = |name| Deallocator::of(name).is_some_and(|it| it != Deallocator::Free);
    if is_system_library(module) || !module.functions().any(|function| is_delete(function.name)) {
        return None;
    }
    let mut all = with_slots(module, Deallocator::of);
    if module.c_library_used() != Some(CLibrary::Glibc) || has_own_allocator(module) {
        all.retain(|_, it| *it != Deallocator::Free);
    }
    Some(Deallocators { all })
}

/// Whether it has a `free` that takes the place of glibc's.
pub fn has_own_allocator(module: &Module) -> bool {
    match module.c_library() {
        _ if is_system_library(module) => false,
        Some(_) => !module.functions().any(|function| function.name.starts_with(b"_int_free")),
        None => module.exported_functions().any(|function| function.name == b"free"),
    }
}
