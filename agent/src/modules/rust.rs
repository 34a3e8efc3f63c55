//! Gathers the names by which the locks of a Rust module are found.

use probes::RustNames;
use symbols::{Module, Variant};

use super::slots::with_slots;

/// `None` for any other module, which costs no more than a look at its section headers.
pub fn names(module: &Module) -> Option<RustNames> {
    if !module.has_rust_code() {
        return None;
    }
    let path = |symbol: &[u8]| {
        probes::is_rust_name_wanted(symbol).then(|| symbols::path_of(Variant::of(symbol).1).into_owned())
    };
    Some(RustNames::new(with_slots(module, path), !module.has_symbols()))
}
