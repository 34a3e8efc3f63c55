//! Puts the events that a record causes into the log, and tells the checkers what blind spots hide of them.

use language::limits::CYCLIC_EVENTS;
use language::property::Severity;
use language::spec::EventId;

use super::{BATCH, Monitor};
use crate::derivation::{Derivation, Derived, Emitted};
use crate::log::Logged;
use crate::rules::intervals::Span;
use crate::slicer::Context;
use crate::{BlindSpot, Kind, Violation};

impl Monitor {
    /// From now on keeps each derived event until [`Self::derived`] takes it.
    pub fn keep_derived(&mut self) {
        self.derivation.iter_mut().for_each(|derivation| derivation.kept = Some(Vec::new()));
    }

    /// The derived events since the last call, in order.
    pub fn derived(&mut self) -> Vec<Derived> {
        self.derivation.as_mut().and_then(|it| it.kept.as_mut()).map(std::mem::take).unwrap_or_default()
    }

    /// Follows the last record of the log with all that it causes.
    #[inline(never)]
    pub(super) fn derive(&mut self) {
        let Some(mut derivation) = self.derivation.take() else { return };
        let endless = self.follow(&mut derivation);
        self.derivation = Some(derivation);
        endless.into_iter().for_each(|emitted| self.give_up(&emitted));
        if self.world.atoms.is_collection_due() {
            self.catch_up();
        }
    }

    /// Returns an event of a cycle that does not end.
    fn follow(&mut self, derivation: &mut Derivation) -> Option<Emitted> {
        let cause = self.log.written() - 1;
        let record = *self.log.record(cause);
        let thread = record.event.map(|it| self.log.arguments(cause)[self.intake[it.0].parameters]);
        let (mut cyclic, mut endless) = (0, None);
        self.show_last(derivation, None, 0);
        loop {
            let Some((emitted, generation)) = derivation.queue.pop_front() else {
                if derivation.intervals.settle(record.process, &mut self.world) {
                    self.enqueue(derivation, 0);
                    continue;
                }
                derivation.intervals.sweep_if_due(record.process, record.time);
                return endless;
            };
            // Only a cycle makes a chain that is longer than the list of events.
            cyclic += usize::from(generation > self.intake.len());
            if cyclic > CYCLIC_EVENTS {
                derivation.queue.clear();
                (cyclic, endless) = (0, Some(emitted));
                continue;
            }
            if self.log.written() - self.judged == BATCH {
                self.judge_batch(&derivation.emitters);
            }
            let (Emitted { event, arguments, span, .. }, atoms) = (emitted, &self.world.atoms);
            let room = self.log.push(Logged { event: Some(event), ..record });
            room.iter_mut().zip(arguments.iter().copied().chain(thread)).for_each(|(place, value)| *place = value);
            if let Some(kept) = &mut derivation.kept {
                let Logged { index, origin, process, time, has_time, .. } = record;
                let arguments = arguments.iter().filter_map(|&value| atoms.literal(value)).collect();
                let (time, thread) = (has_time.then_some(time), thread.and_then(|thread| atoms.integer(thread)));
                kept.push(Derived { event, arguments, index, origin, time, thread, process });
            }
            self.show_last(derivation, span, generation);
        }
    }

    /// Shows the last entry of the log to all that derive events.
    #[inline]
    fn show_last(&mut self, derivation: &mut Derivation, span: Option<Span>, generation: usize) {
        let Self { spec, world, log, violations, repeats, checkers, .. } = self;
        let (last, repeats) = (log.written() - 1, repeats.as_mut());
        let mut context = Context { spec, world, log, end: 0, is_ending: false, process: None, violations, repeats };
        derivation.emitters.iter().for_each(|&index| checkers[index].judge(last..last + 1, &mut context));
        if let Some(moment) = log.moment(last) {
            derivation.intervals.offer(moment.event, moment.arguments, span, log.record(last));
        }
        self.enqueue(derivation, generation + 1);
    }

    #[inline]
    fn enqueue(&mut self, derivation: &mut Derivation, generation: usize) {
        if self.world.emitted.len() > 1 {
            Emitted::arrange(&mut self.world.emitted, &self.spec, &self.world.atoms);
        }
        self.world.emitted.drain(..).for_each(|emitted| derivation.queue.push_back((emitted, generation)));
    }

    #[cold]
    fn give_up(&mut self, emitted: &Emitted) {
        let Some(property) = emitted.property else { return };
        let (end, name) = (self.log.written(), &self.spec.events[emitted.event.0].name);
        let &Logged { index, origin, process, .. } = self.log.record(end - 1);
        let message = format!(
            "`{name}` is emitted in a cycle that has not ended after {CYCLIC_EVENTS} events, so no emitted event is judged further"
        );
        let violation = Violation {
            property,
            kind: Kind::Violated,
            severity: Severity::Error,
            reactions: Vec::new(),
            values: Vec::new(),
            message,
            event_index: Some(index),
            origin: Some(origin),
            process,
            bindings: Vec::new(),
            stands_for_more: false,
            witness: Vec::new(),
            trail: None,
            sites: None,
        };
        self.violations.push((end, violation));
        let unseen: Vec<EventId> = self.spec.properties.iter().flat_map(|property| property.emitted()).collect();
        self.allow_for(&BlindSpot::Unseen(unseen));
    }

    pub(super) fn pass_on(&mut self, spot: &BlindSpot) {
        let Some(Derivation { blindness, intervals, .. }) = self.derivation.as_deref_mut() else { return };
        let (spot, unseen) = blindness.widen(spot);
        if let BlindSpot::Gap { process } | BlindSpot::UnknownPast { process } = spot {
            intervals.miss_records(process, matches!(spot, BlindSpot::Gap { .. }));
        }
        intervals.stop(&unseen);
        let unseen = BlindSpot::Unseen(unseen);
        for (checker, property) in self.checkers.iter_mut().zip(&self.spec.properties) {
            match spot {
                BlindSpot::UnknownPast { process } if !blindness.spares(property) => {
                    checker.allow_for(&BlindSpot::Gap { process });
                }
                _ => checker.allow_for(&spot),
            }
            checker.allow_for(&unseen);
        }
    }
}
