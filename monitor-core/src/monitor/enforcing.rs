//! Judges a record before it happens, for the properties that have `enforce`.

use language::pointcut::Alternative;
use language::spec::EventId;

use super::Monitor;
use crate::atom::Atom;
use crate::log::Logged;
use crate::slicer::Rehearsal;
use crate::{Record, RecordError, Refusal, Refused, Value};

/// The events at which the reactions of a property can come about.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decisive {
    /// Those of the `call` pointcuts, or with no pointcut, that `enforce` may have to refuse.
    pub refusable: Vec<EventId>,
    /// Those at which a violation may be reported.
    pub violating: Vec<EventId>,
    /// Likewise a match.
    pub matching: Vec<EventId>,
}

impl Monitor {
    /// The index of the first property with `enforce` that this record would violate. No property sees the record,
    /// but its time passes. Follow this with [`Self::feed`] or [`Self::refuse`].
    pub fn objector(&mut self, record: &Record<'_>) -> Result<Option<usize>, RecordError> {
        self.rehearse(record, Rehearsal::Silent)
    }

    /// As [`Self::objector`], and what the record would violate is reported as [prevented](crate::Kind::Prevented).
    pub fn refuse(&mut self, record: &Record<'_>) -> Result<Option<usize>, RecordError> {
        self.rehearse(record, Rehearsal::Reported)
    }

    fn rehearse(&mut self, record: &Record<'_>, rehearsal: Rehearsal) -> Result<Option<usize>, RecordError> {
        let &Record { event, arguments, time, thread, process, origin } = record;
        let Some(id) = event else { return Ok(None) };
        if self.intake.get(id.0).is_none_or(|intake| intake.parameters != arguments.len()) {
            return Err(self.refusal_of(event, arguments.len()));
        }
        self.catch_up();
        let (index, time) = (self.records + 1, time.or(self.time));
        let (origin, has_time, time) = (origin.unwrap_or(index), time.is_some(), time.unwrap_or_default());
        // Witnesses come from the log, so it is there for the while.
        let room = self.log.push(Logged { event, index, origin, process, time, has_time });
        let atoms = &mut self.world.atoms;
        room[arguments.len()] = thread.map_or(Atom::NULL, |thread| atoms.of_value(Value::Signed(thread)));
        room.iter_mut().zip(arguments).for_each(|(place, &argument)| *place = atoms.of_value(argument));
        let mut properties = 0..;
        let objections = self.each_checker(|checker, context| {
            let is_enforced = |index: &usize| context.spec.properties[*index].reactions.enforcement.is_some();
            properties.next().filter(is_enforced).filter(|_| checker.rehearse(rehearsal, context))
        });
        self.log.pop();
        self.world.emitted.clear();
        self.collect_atoms();
        Ok(objections.into_iter().flatten().next())
    }

    /// Where a property, given by its index, can be decided. There may be events too many, but never too few.
    pub fn decisive_events(&self, property: usize) -> Decisive {
        let (checker, events) = (&self.checkers[property], || (0..self.spec.events.len()).map(EventId));
        let is_derived = |event: &EventId| self.spec.events[event.0].derivation.is_some();
        let is_refusable = |event: &EventId| {
            let pointcut = self.spec.events[event.0].pointcut.as_ref();
            !is_derived(event) && pointcut.is_none_or(|it| it.alternatives.iter().any(Alternative::is_refusable))
        };
        // Any event may be the cause of a derived one.
        let with_causes = |own: Vec<EventId>| if own.iter().any(is_derived) { events().collect() } else { own };
        Decisive {
            refusable: events().filter(|&event| checker.can_fail_at(event)).filter(is_refusable).collect(),
            violating: with_causes(
                events().filter(|&it| checker.can_fail_at(it) || checker.can_reveal_at(it)).collect(),
            ),
            matching: with_causes(events().filter(|&event| checker.can_match_at(event)).collect()),
        }
    }

    pub(super) fn check_reactions(self) -> Result<Self, Refusal> {
        for (index, property) in self.spec.properties.iter().enumerate() {
            if property.reactions.enforcement.is_some() && self.decisive_events(index).refusable.is_empty() {
                return Err(Refused::Unenforceable.of(index, &property.name));
            }
        }
        Ok(self)
    }
}
