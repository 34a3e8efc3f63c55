//! Guesses which rows a batch of events will look up, so that their cache misses overlap.

use std::collections::BTreeSet;
use std::ops::Range;

use language::spec::EventId;

use super::memory::{Memories, Memory};
use super::plans::{Plans, Source};
use crate::alphabet::{Alphabet, Matcher};
use crate::atom::Atom;
use crate::log::Log;
use crate::table::Row;

/// A pattern that has the variables of a table's user: its event, and for some slots the position of their value.
type Lookup = (EventId, Vec<(usize, usize)>);

/// More would cost more than the misses do.
const MOST_LOOKUPS: usize = 16;

/// By plan.
pub struct Lookups(Vec<BTreeSet<Lookup>>);

impl Lookups {
    pub fn new(plans: &Plans, alphabet: &Alphabet) -> Self {
        let mut by_plan = vec![BTreeSet::new(); plans.all.len()];
        for reference in plans.of_node.iter().flatten().flat_map(Source::references) {
            let lookup = |matcher: &Matcher| {
                let slot = |&(position, id)| Some((reference.variables.iter().position(|&own| own == id)?, position));
                (matcher.event, Vec::from_iter(matcher.variables.iter().filter_map(slot)))
            };
            let own = &mut by_plan[reference.plan];
            let lookups = alphabet.matchers.iter().map(lookup).filter(|(_, slots)| !slots.is_empty());
            own.extend(lookups.take(MOST_LOOKUPS.saturating_sub(own.len())));
        }
        Self(by_plan)
    }

    pub fn warm(&self, memories: &Memories, log: &Log, records: Range<usize>) {
        for (memory, lookups) in memories.iter().zip(&self.0) {
            let Memory::Keyed(keyed) = memory else { continue };
            let table = &keyed.0;
            if !table.is_large() {
                continue;
            }
            let mask = |slots: &[(usize, usize)]| slots.iter().fold(0, |mask, (slot, _)| mask | 1 << slot);
            let lookups = lookups.iter().map(|(event, slots)| (*event, mask(slots), slots));
            let (lookups, width) =
                (Vec::from_iter(lookups.filter(|&(_, mask, _)| table.can_warm(mask))), table.values(Row::ROOT).len());
            if lookups.is_empty() {
                continue;
            }
            let (mut masks, mut values) =
                (Vec::with_capacity(records.len()), Vec::with_capacity(records.len() * width));
            for moment in records.clone().filter_map(|number| log.moment(number)) {
                for &(_, mask, slots) in lookups.iter().filter(|(event, ..)| *event == moment.event) {
                    let start = values.len();
                    masks.push(mask);
                    values.resize(start + width, Atom::UNBOUND);
                    slots.iter().for_each(|&(slot, position)| values[start + slot] = moment.arguments[position]);
                }
            }
            table.warm(&masks, &values, |cell| cell.only().map_or(0, |time| time.0 as u64));
        }
    }
}
