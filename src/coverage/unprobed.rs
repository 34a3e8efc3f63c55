//! The functions whose events go unseen, by reason: a glob may match thousands.

use std::collections::{BTreeMap, BTreeSet};

use language::spec::{EventId, Spec};

use super::news::Unprobed;
use crate::report::{Caveat, list};

/// A caveat names at most this many functions.
const MOST_NAMED: usize = 3;

#[derive(Default)]
pub struct ByReason(BTreeMap<String, Group>);

#[derive(Default)]
struct Group {
    total: u64,
    /// Of those that no caveat has told yet: how many there are, the first few, and all their events.
    untold: u64,
    examples: Vec<Unprobed>,
    events: BTreeSet<EventId>,
}

impl ByReason {
    pub fn add(&mut self, unprobed: Unprobed, events: &[EventId]) {
        let group = self.0.entry(unprobed.reason.clone()).or_default();
        group.total += 1;
        group.untold += 1;
        group.events.extend(events);
        if group.examples.len() < MOST_NAMED {
            group.examples.push(unprobed);
        }
    }

    /// Tells each reason that is new. What libraries add to an old one waits for the end.
    pub fn caveats(&mut self, spec: &Spec, is_end: bool) -> Vec<Caveat> {
        let due = self.0.iter_mut().filter(|(_, group)| group.untold == group.total || is_end && group.untold > 0);
        due.map(|(reason, group)| group.tell(reason, spec)).collect()
    }

    pub fn counts(&self) -> BTreeMap<String, u64> {
        self.0.iter().map(|(reason, group)| (reason.clone(), group.total)).collect()
    }
}

impl Group {
    fn tell(&mut self, reason: &str, spec: &Spec) -> Caveat {
        let Self { untold, examples, events, .. } =
            std::mem::replace(self, Self { total: self.total, ..Self::default() });
        let first = &examples[0];
        let mut message = format!("cannot probe `{}` in `{}`", first.function, first.module.display());
        message += &match untold {
            1 => format!(": {}", first.reason),
            _ => {
                let others = list(examples[1..].iter().map(|example| &example.function));
                let such_as = if untold > examples.len() as u64 { "such as" } else { "namely" };
                format!(": {reason}; the same goes for {} more, {such_as} {others}", untold - 1)
            }
        };
        let properties = spec.properties.iter().filter(|own| own.alphabet.iter().any(|it| events.contains(&it.event)));
        let properties: Vec<_> = properties.map(|property| &property.name).collect();
        let mut help = format!("some events of {} go unseen", list(events.iter().map(|id| &spec.events[id.0].name)));
        if !properties.is_empty() {
            help += &format!(", so {} cannot be judged", list(properties));
        }
        Caveat { message, help: Some(format!("{help}; {}", first.cure)) }
    }
}
