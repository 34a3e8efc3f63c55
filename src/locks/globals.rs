//! The locks in the data of modules. They end when their module is unloaded, though no call says so.

use std::collections::BTreeSet;
use std::ops::Range;

use agent::Layout;
use lock_graph::Place;

/// By address and kind.
#[derive(Default)]
pub struct Globals(BTreeSet<(u64, u16)>);

impl Globals {
    /// Keeps those that lie in a module.
    pub fn note(&mut self, places: impl IntoIterator<Item = Place>, layout: &Layout) {
        let global = places.into_iter().filter(|place| layout.locate(place.address).is_some());
        self.0.extend(global.map(|place| (place.address, place.kind)));
    }

    /// Gives up those at some addresses.
    pub fn take(&mut self, addresses: &Range<u64>) -> impl Iterator<Item = Place> {
        let taken = self.0.extract_if((addresses.start, 0)..(addresses.end, 0), |_| true);
        taken.map(|(address, kind)| Place { address, kind })
    }
}
