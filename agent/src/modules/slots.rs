//! Names the slots of a module after the functions that they point at.

use std::collections::BTreeMap;

use symbols::{Module, SlotTarget};

/// What `pick` makes of symbols, by the addresses of their functions and by that of each slot that points at one.
pub fn with_slots<T: Clone>(module: &Module, pick: impl Fn(&[u8]) -> Option<T>) -> BTreeMap<u64, T> {
    let functions = module.functions().filter_map(|function| Some((function.address.0, pick(function.name)?)));
    let mut all: BTreeMap<_, _> = functions.collect();
    let slots = module.slots().filter_map(|(slot, target)| match target {
        SlotTarget::Own(function) => Some((slot.0, all.get(&function.0)?.clone())),
        SlotTarget::Imported(symbol) => Some((slot.0, pick(symbol)?)),
        SlotTarget::Resolver(_) => None,
    });
    all.extend(slots.collect::<Vec<_>>());
    all
}
