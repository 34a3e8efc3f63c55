//! The ends of the locks in memory that is freed. Probes know neither the kind of such a lock, nor its very byte.

use language::spec::Layout;
use lock_graph::Place;
use probes::GRANULE;

use super::turnstile;

/// The kinds of lock in memory that a process's dependencies have had.
#[derive(Default)]
pub struct Granules(Vec<u16>);

impl Granules {
    pub fn note(&mut self, places: impl Iterator<Item = Place>, layouts: &[Option<Layout>]) {
        for Place { kind, .. } in places.map(turnstile::lock_of) {
            if !self.0.contains(&kind) && layouts.get(usize::from(kind)).is_some_and(is_in_memory) {
                self.0.push(kind);
            }
        }
    }

    /// The other places whose locks end with one. No call destroys a Rust lock, so that stands for its whole granule.
    pub fn ending_with(&self, place: Place, layouts: &[Option<Layout>]) -> Vec<Place> {
        let is_granule = matches!(layouts.get(usize::from(place.kind)), Some(Some(Layout::Rust(_))));
        let addresses = (0..if is_granule { GRANULE } else { 0 }).map(|offset| place.address ^ offset);
        let all = addresses.flat_map(|address| self.0.iter().map(move |&kind| Place { address, kind }));
        all.filter(|&other| other != place).collect()
    }
}

fn is_in_memory(layout: &Option<Layout>) -> bool {
    !layout.is_some_and(Layout::is_of_file)
}
