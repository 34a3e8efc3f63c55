//! Gathers the names by which the locks of a Rust module are found.

use std::collections::BTreeMap;

use probes::RustNames;
use symbols::{Module, SlotTarget, Variant};

/// `None` for any other module, which costs no more than a look at its section headers.
pub fn names(module: &Module) -> Option<RustNames> {
    if !module.has_rust_code() {
        return None;
    }
    let path =
        |symbol| probes::is_rust_name_wanted(symbol).then(|| symbols::path_of(Variant::of(symbol).1).into_owned());
    let functions = module.functions().filter_map(|function| Some((function.address.0, path(function.name)?)));
    let mut paths: BTreeMap<_, _> = functions.collect();
    let slots = module.slots().filter_map(|(slot, target)| match target {
        SlotTarget::Own(function) => Some((slot.0, paths.get(&function.0)?.clone())),
        SlotTarget::Imported(symbol) => Some((slot.0, path(symbol)?)),
        SlotTarget::Resolver(_) => None,
    });
    paths.extend(slots.collect::<Vec<_>>());
    Some(RustNames::new(paths, !module.has_symbols()))
}
