//! Checks every property of a spec on one trace.

use foldhash::HashMap;
use language::spec::{EventId, Spec};
use language::value::Literal;

use crate::atom::Atom;
use crate::body::World;
use crate::log::{Log, Logged};
use crate::repeats::Repeats;
use crate::slicer::{Checker, Context};
use crate::{BlindSpot, Record, RecordError, Refusal, Sites, Time, Value, Verdict, Violation, compile};

/// How many records are judged together.
pub const BATCH: usize = 64;

/// A function of the embedding program that a spec may call. It must give the same result for the same arguments.
pub type Function = Box<dyn Fn(&[Literal]) -> Literal + Send>;

/// Checks every property of a spec on one trace.
pub struct Monitor {
    spec: Spec,
    world: World,
    checkers: Vec<Box<dyn Checker>>,
    /// By event, whether any property sees it.
    is_seen: Vec<bool>,
    log: Log,
    /// How many records of the log have been judged.
    judged: usize,
    /// The last record, whether or not it is in the log.
    last: Logged,
    /// Only for a spec with time bounds: the time of each process but that of the last record.
    clocks: Option<HashMap<Option<i64>, Time>>,
    violations: Vec<(usize, Violation)>,
    repeats: Option<Repeats>,
    is_finished: bool,
}

impl Monitor {
    /// Compiles the properties.
    pub fn new(spec: &Spec) -> Result<Self, Refusal> {
        Self::with_functions(spec, Vec::new())
    }

    /// As [`Self::new`], for a spec that was loaded with the names of these functions.
    pub fn with_functions(spec: &Spec, functions: Vec<Function>) -> Result<Self, Refusal> {
        let mut world = World { functions, ..World::default() };
        let checker = |index: usize| {
            compile::checker(spec, index, &mut world.atoms)
                .map_err(|refused| refused.of(index, &spec.properties[index].name))
        };
        let checkers = (0..spec.properties.len()).map(checker).collect::<Result<_, _>>()?;
        world.atoms.pin();
        let mut is_seen = vec![false; spec.events.len()];
        is_seen[EventId::SHUTDOWN.0] = true;
        spec.properties
            .iter()
            .flat_map(|property| &property.alphabet)
            .for_each(|pattern| is_seen[pattern.event.0] = true);
        Ok(Self {
            spec: spec.clone(),
            world,
            checkers,
            is_seen,
            log: Log::new(spec.events.iter().map(|event| event.parameters.len()).max().unwrap_or(0)),
            judged: 0,
            last: Logged::default(),
            clocks: spec.properties.iter().any(compile::is_timed).then(HashMap::default),
            violations: Vec::new(),
            repeats: None,
            is_finished: false,
        })
    }

    /// The spec that it checks.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Takes the next record. Records are judged in small batches, and at the latest by any of the methods below.
    #[inline]
    pub fn feed(&mut self, record: &Record<'_>) -> Result<(), RecordError> {
        self.feed_with(record, record.arguments.iter().copied())
    }

    /// As [`Self::feed`], with these arguments in place of the record's.
    #[inline(always)]
    pub fn feed_with<'a>(
        &mut self,
        record: &Record<'_>,
        arguments: impl ExactSizeIterator<Item = Value<'a>>,
    ) -> Result<(), RecordError> {
        let count = arguments.len();
        let expected = record.event.map(|event| self.spec.events.get(event.0).map(|event| event.parameters.len()));
        if self.is_finished || expected.is_some_and(|expected| expected != Some(count)) {
            return Err(self.refusal_of(record.event, count));
        }
        let last = &self.last;
        let is_new = last.index == 0 || record.process != last.process || last.event == Some(EventId::SHUTDOWN);
        let (index, has_time) = (last.index + 1, last.has_time || record.time.is_some());
        let time = self.time_of(record)?;
        let (event, origin) = (record.event.filter(|event| self.is_seen[event.0]), record.origin.unwrap_or(index));
        let logged = Logged { event, index, origin, process: record.process, time, has_time };
        if event.is_some() {
            let (room, atoms) = (self.log.push(logged), &mut self.world.atoms);
            room.iter_mut().zip(arguments).for_each(|(place, argument)| *place = atoms.of_value(argument));
            room[count] = record.thread.map_or(Atom::NULL, |thread| atoms.of_value(Value::Signed(thread)));
        } else if is_new || self.clocks.is_some() {
            self.log.push(logged);
        }
        self.last = logged;
        if self.log.written() - self.judged == BATCH {
            self.catch_up();
        }
        Ok(())
    }

    #[cold]
    fn refusal_of(&self, event: Option<EventId>, found: usize) -> RecordError {
        let id = event.unwrap_or(EventId::STARTUP).0;
        match self.spec.events.get(id) {
            _ if self.is_finished => RecordError::Finished,
            None => RecordError::UnknownEvent(format!("number {id}")),
            Some(event) => {
                RecordError::Arguments { event: event.name.clone(), expected: event.parameters.len(), found }
            }
        }
    }

    #[inline]
    fn time_of(&mut self, record: &Record<'_>) -> Result<Time, RecordError> {
        let (last, time) = (&self.last, record.time.unwrap_or(self.last.time));
        let Some(clocks) = &mut self.clocks else { return Ok(time) };
        let is_running = last.has_time && last.event != Some(EventId::SHUTDOWN);
        let before = if record.process == last.process {
            is_running.then_some(last.time)
        } else {
            clocks.get(&record.process).copied()
        };
        if record.time.zip(before).is_some_and(|(time, before)| time < before) {
            return Err(RecordError::TimeGoesBack);
        }
        if record.process != last.process {
            clocks.remove(&record.process);
            clocks.extend(is_running.then_some((last.process, last.time)));
        }
        Ok(before.map_or(time, |before| before.max(time)))
    }

    /// Takes a record that has only an event's name and arguments.
    pub fn emit(&mut self, event: &str, arguments: &[Value<'_>]) -> Result<(), RecordError> {
        let event = self.spec.event_id(event).ok_or_else(|| RecordError::UnknownEvent(event.into()))?;
        self.feed(&Record { event: Some(event), arguments, ..Record::default() })
    }

    /// Whether any property has a time bound.
    pub fn has_deadlines(&self) -> bool {
        self.clocks.is_some()
    }

    /// Lets the deadlines before this time expire in every process, with no record. Their violations have the index of
    /// the last record, and no origin.
    pub fn pass_time(&mut self, time: Time) {
        if self.has_deadlines() {
            self.catch_up();
            let known = self.violations.len();
            self.each_checker(|checker, context| checker.wait_until(time, context));
            for (_, violation) in &mut self.violations[known..] {
                (violation.event_index, violation.origin) = (Some(self.last.index), None);
            }
        }
    }

    /// Takes account of something that the trace cannot show, from the last record on.
    pub fn allow_for(&mut self, spot: &BlindSpot) {
        self.catch_up();
        self.checkers.iter_mut().for_each(|checker| checker.allow_for(spot));
    }

    /// As [`Self::verdicts`], with `None` for a property that a blind spot has kept from a part of the trace.
    pub fn sure_verdicts(&mut self) -> Vec<Option<Verdict>> {
        let verdicts = self.verdicts().into_iter().zip(&self.checkers);
        verdicts
            .map(|(verdict, checker)| (verdict == Verdict::False || !checker.is_blind()).then_some(verdict))
            .collect()
    }

    /// From now on only counts a violation if an earlier one of its property had a witness with the same events at the
    /// same places, and with the same last. The place of an event is the part of its origin under `site_mask`.
    pub fn fold_repeats(&mut self, site_mask: u64) {
        self.repeats = Some(Repeats::new(site_mask));
    }

    /// How often each violation has been repeated, if at all. They are all forgotten, so the next of each is given again.
    pub fn take_repeats(&mut self) -> Vec<(Sites, u64)> {
        self.repeats.as_mut().map(Repeats::take).unwrap_or_default()
    }

    fn each_checker<T>(&mut self, mut work: impl FnMut(&mut dyn Checker, &mut Context<'_>) -> T) -> Vec<T> {
        let Self { spec, world, log, violations, repeats, .. } = self;
        let repeats = repeats.as_mut();
        let mut context = Context { spec, world, log, end: 0, is_ending: false, process: None, violations, repeats };
        let in_context = |checker: &mut Box<dyn Checker>| {
            (context.end, context.process) = (context.log.written(), None);
            work(checker.as_mut(), &mut context)
        };
        self.checkers.iter_mut().map(in_context).collect()
    }

    fn catch_up(&mut self) {
        let (records, known) = (self.judged..self.log.written(), self.violations.len());
        self.judged = records.end;
        if records.is_empty() {
            return;
        }
        self.each_checker(|checker, context| checker.judge(records.clone(), context));
        self.violations[known..].sort_by_key(|&(end, _)| end);
        if self.world.atoms.is_collection_due() {
            self.world.atoms.collect(|hold| {
                self.log.trace(hold);
                self.checkers.iter().for_each(|checker| checker.trace(hold));
            });
        }
    }

    /// Ends the trace, with a `shutdown` for each process that has had none.
    pub fn finish(&mut self) {
        self.catch_up();
        if !std::mem::replace(&mut self.is_finished, true) {
            self.each_checker(|checker, context| checker.finish(context));
        }
    }

    /// The violations since the last call, in the order in which they became certain.
    pub fn violations(&mut self) -> Vec<Violation> {
        self.catch_up();
        std::mem::take(&mut self.violations).into_iter().map(|(_, violation)| violation).collect()
    }

    /// The verdict of each property. One with time bounds is inconclusive, not true, if no record has had a time.
    pub fn verdicts(&mut self) -> Vec<Verdict> {
        self.catch_up();
        let (known, repeats) = (self.violations.len(), self.repeats.take());
        let mut verdicts = self.each_checker(|checker, context| checker.verdict(context));
        self.violations.truncate(known);
        self.repeats = repeats;
        let lacks_time = self.last.index > 0 && !self.last.has_time;
        for (verdict, property) in verdicts.iter_mut().zip(&self.spec.properties) {
            if lacks_time && compile::is_timed(property) && *verdict == Verdict::True {
                *verdict = Verdict::Inconclusive;
            }
        }
        verdicts
    }

    /// How many slices are in memory.
    pub fn slices(&mut self) -> usize {
        self.catch_up();
        self.checkers.iter().map(|checker| checker.slices()).sum()
    }
}
