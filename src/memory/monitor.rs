//! Has a monitor shed in time, and enters what it has.

use monitor_core::{Holder, Monitor, Shed};

use super::{Meter, Part, gauge, ledger};

/// A finding takes about a kibibyte, so those of one property may have a sixteenth of the limit.
const FINDINGS: usize = 16 << 10;

pub struct MonitorKeeper(Meter);

impl MonitorKeeper {
    /// `None` if there is no limit.
    pub fn new(monitor: &mut Monitor) -> Option<Self> {
        super::is_limited().then(|| {
            monitor.limit_bursts(super::share(FINDINGS, usize::MAX), gauge::has_room);
            Self(Meter::default())
        })
    }

    /// It follows so many more events.
    pub fn keep(&mut self, monitor: &mut Monitor, events: usize) {
        self.0.due(events).into_iter().for_each(|spare| monitor.make_room(spare));
        Self::account(monitor);
    }

    /// Enters what the monitor has given up.
    pub fn account(monitor: &mut Monitor) {
        for Shed { holder, bytes } in monitor.sheddings() {
            match holder {
                Holder::Property(index) => {
                    let name = monitor.spec().properties[index].name.clone();
                    ledger::note(Part::Property(name), bytes, || consequence(monitor, index));
                }
                Holder::Interval(event) => {
                    let name = monitor.spec().events[event.0].name.clone();
                    ledger::note(Part::Interval(name), bytes, || "the properties that use it may miss a violation");
                }
            }
        }
        for (index, findings) in monitor.unlisted() {
            ledger::note_unlisted(&monitor.spec().properties[index].name, findings);
        }
    }
}

fn consequence(monitor: &mut Monitor, property: usize) -> &'static str {
    if monitor.spec().properties[property].is_query() {
        "its answers leave out the earlier events"
    } else if monitor.can_judge_late(property) {
        "it is still checked, but a violation that depends on what was shed is missed"
    } else {
        "it needs the whole past, so it is judged no further in the processes that are running"
    }
}
