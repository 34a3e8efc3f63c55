//! Guesses which rows a batch of events will look up, so that their cache misses overlap.

use std::collections::BTreeSet;
use std::ops::Range;

use language::spec::EventId;

use super::memory::{Memories, Memory};
use super::plans::{Plans, Source};
use crate::alphabet::{Alphabet, Matcher};
use crate::log::Log;
use crate::table::{Key, Row};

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
            if !keyed.0.is_large() {
                continue;
            }
            let (width, mut key) = (keyed.0.values(Row::ROOT).len(), Key::default());
            let (mut masks, mut values) =
                (Vec::with_capacity(records.len()), Vec::with_capacity(records.len() * width));
            for moment in records.clone().filter_map(|number| log.moment(number)) {
                for (_, slots) in lookups.iter().filter(|(event, _)| *event == moment.event) {
                    key.keep(0);
                    slots.iter().for_each(|&(slot, position)| key.set(slot, moment.arguments[position]));
                    masks.push(key.mask());
                    key.values()[..width].iter().for_each(|&value| values.push(value));
                }
            }
            keyed.0.warm(&masks, &values, |cell| cell.only().map_or(0, |time| time.0 as u64));
        }
    }
}
