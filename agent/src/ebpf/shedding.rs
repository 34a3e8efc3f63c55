//! Detaches the probes that have been shed, whichever process or module keeps their links.

use std::sync::{Arc, Mutex, Weak};

use probes::Gate;

use super::Session;
use super::loader::Link;
use crate::mutex::lock;

/// A link that may be taken from its keeper.
type Slot = Mutex<Option<Link>>;

#[derive(Default)]
pub struct Sheddable(Mutex<Vec<(&'static Gate, Weak<Slot>)>>);

impl Sheddable {
    /// A link that is closed early if its gate is.
    pub fn behind(&self, gate: Option<&'static Gate>, link: Link) -> Link {
        let Some(gate) = gate else { return link };
        let slot = Arc::new(Slot::new(Some(link)));
        lock(&self.0).push((gate, Arc::downgrade(&slot)));
        Box::new(slot)
    }

    /// Likewise, for those that `attach` makes. They are added to `links`, also if it then fails.
    pub fn add_behind<T>(
        &self,
        gate: Option<&'static Gate>,
        links: &mut Vec<Link>,
        attach: impl FnOnce(&mut Vec<Link>) -> T,
    ) -> T {
        let mut own = Vec::new();
        let result = attach(&mut own);
        links.extend(own.into_iter().map(|link| self.behind(gate, link)));
        result
    }

    fn take_shed(&self) -> Vec<Link> {
        let mut all = lock(&self.0);
        let done = all.extract_if(.., |(gate, slot)| gate.is_closed() || slot.strong_count() == 0);
        done.filter_map(|(_, slot)| lock(&*slot.upgrade()?).take()).collect()
    }
}

impl Session {
    pub(super) fn keep_to_budget(&self) {
        if let Some(meter) = &self.run.meter {
            meter.exchange(&self.maps.shared().tallies);
            self.closing.later(self.sheddable.take_shed());
        }
    }
}
