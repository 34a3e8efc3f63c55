//! Keeps a monitor within a limit on its memory.

use language::spec::EventId;

use super::Monitor;
use crate::BlindSpot;
use crate::derivation::{Derivation, is_memoryless};
use crate::listener::lock;
use crate::shedding::{Gauge, Holder, LEAST_SHED, Ration, Shed, Succession};
use crate::slicer::Context;
use crate::unjudged::Unjudged;

impl Monitor {
    /// About how many bytes each holder has, with its long values. It takes time in proportion to them.
    pub fn footprints(&mut self) -> Vec<(Holder, usize)> {
        self.catch_up();
        let properties = (0..self.checkers.len()).map(Holder::Property);
        let intervals = self.spec.intervals.iter().map(|interval| Holder::Interval(interval.event));
        properties.chain(intervals).map(|holder| (holder, self.footprint(holder))).collect()
    }

    fn footprint(&self, holder: Holder) -> usize {
        let atoms = &self.world.atoms;
        match holder {
            Holder::Property(index) => {
                let (checker, estimator) = (&self.checkers[index], self.estimator.as_ref());
                let of_estimate = estimator.map_or(0, |estimator| lock(estimator).bytes(index));
                checker.bytes() + of_estimate + atoms.bytes_of(|hold| checker.trace(hold))
            }
            Holder::Interval(event) => self.derivation.as_ref().map_or(0, |it| it.intervals.bytes(event, atoms)),
        }
    }

    /// Sheds until the holders fit in so many bytes, even if the costliest should double. Call it every few thousand
    /// records.
    pub fn keep_within(&mut self, bytes: usize) {
        let held: usize = self.footprints().into_iter().map(|(_, own)| own).sum();
        self.make_room(isize::try_from(bytes).unwrap_or(isize::MAX) - held as isize);
    }

    /// As [`Self::keep_within`], for a caller that measures the memory itself: so many bytes are left, or lacking.
    pub fn make_room(&mut self, mut spare: isize) {
        self.catch_up();
        let before = self.world.atoms.bytes();
        self.collect_atoms_now();
        spare = spare.saturating_add_unsigned(before - self.world.atoms.bytes());
        let mut holders = self.footprints();
        holders.retain(|&(_, bytes)| bytes >= LEAST_SHED);
        holders.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        for (holder, mut bytes) in holders {
            let property = if let Holder::Property(index) = holder { Some(index) } else { None };
            // An heir goes first if it is the burden, and last if it is still too large.
            for _ in 0..3 {
                if bytes < LEAST_SHED || bytes as isize <= spare {
                    break;
                } else if !property.is_some_and(|index| self.succession(index).disinherit()) {
                    self.shed(holder);
                }
                let left = self.footprint(holder);
                (spare, bytes) = (spare.saturating_add_unsigned(bytes.saturating_sub(left)), left);
            }
            property.filter(|_| 2 * bytes as isize > spare).into_iter().for_each(|index| self.prepare_to_shed(index));
        }
    }

    /// From now on checks a property twice, so that its next shedding keeps all that the records from here on tell.
    pub fn prepare_to_shed(&mut self, property: usize) {
        self.catch_up();
        self.succession(property);
        let Self { checkers, spec, world, .. } = self;
        checkers[property].succession().into_iter().for_each(|own| own.name_heir(spec, &mut world.atoms));
    }

    /// Frees what a holder has. For it the running processes then have [an unknown past](BlindSpot::UnknownPast). A
    /// property that needs all of the events that it derives is judged no further.
    pub fn shed(&mut self, holder: Holder) {
        self.catch_up();
        let before = self.footprint(holder);
        let spoilt = match holder {
            Holder::Property(index) => {
                self.succession(index);
                let Self { spec, world, log, violations, checkers, .. } = self;
                let (end, repeats) = (log.written(), None);
                let context =
                    &mut Context { spec, world, log, end, is_ending: false, process: None, violations, repeats };
                if !checkers[index].succession().is_some_and(|own| own.succeed(context)) {
                    return;
                }
                self.estimator.iter().for_each(|estimator| lock(estimator).shed(index));
                self.spec.properties[index].emitted().into_iter().collect()
            }
            Holder::Interval(event) => {
                self.derivation.iter_mut().for_each(|derivation| derivation.intervals.shed(event));
                vec![event]
            }
        };
        self.lose_some_of(&spoilt);
        self.collect_atoms_now();
        self.world.shed.push(Shed { holder, bytes: before.saturating_sub(self.footprint(holder)) });
    }

    /// Those of these derived events that still come are real, but some will not come.
    fn lose_some_of(&mut self, events: &[EventId]) {
        let Some(Derivation { blindness, intervals, doubted, .. }) = self.derivation.as_deref_mut() else { return };
        let lacking = blindness.downstream(events);
        intervals.stop_takers_of(&lacking);
        for (index, (checker, property)) in self.checkers.iter_mut().zip(&self.spec.properties).enumerate() {
            if !is_memoryless(property) {
                checker.allow_for(&BlindSpot::Unseen(lacking.clone()));
            } else if property.events().any(|event| lacking.contains(&event)) {
                doubted.insert(index);
            }
        }
    }

    /// Guards against what a few records can take before there is a chance to shed.
    ///
    /// At most `most_findings` of a property wait to be taken, and the rest are [only counted](Self::unlisted). A step
    /// that multiplies slices or facts asks `has_room` for each further stretch of bytes, and if it is refused its
    /// property is shed at once. That needs `panic = "unwind"`, and is not done for a property that emits.
    pub fn limit_bursts(&mut self, most_findings: usize, has_room: Gauge) {
        self.world.ration = Ration::of(most_findings.max(1));
        for index in 0..self.checkers.len() {
            self.succession(index).gauge = self.spec.properties[index].emitted().is_empty().then_some(has_room);
        }
    }

    /// What has been shed since the last call.
    pub fn sheddings(&mut self) -> Vec<Shed> {
        std::mem::take(&mut self.world.shed)
    }

    /// How many findings of each property, given by its index, have only been counted since the last call.
    pub fn unlisted(&mut self) -> Vec<(usize, u64)> {
        self.world.ration.take_unlisted()
    }

    /// A checker is wrapped only once it has to be, so a monitor with no limit pays nothing.
    fn succession(&mut self, property: usize) -> &mut Succession {
        let checker = &mut self.checkers[property];
        if checker.succession().is_none() {
            *checker = Box::new(Succession::new(property, std::mem::replace(checker, Box::new(Unjudged))));
        }
        checker.succession().expect("it has been wrapped")
    }
}
