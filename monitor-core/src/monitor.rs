//! Checks every property of a spec on one trace.

mod deriving;
mod enforcing;
mod listening;
mod sharding;
mod shedding;

pub use enforcing::Decisive;
use foldhash::HashMap;
use language::spec::{EventId, Spec};
use language::value::Literal;

use crate::atom::Atom;
use crate::body::World;
use crate::derivation::Derivation;
use crate::estimation::Estimator;
use crate::listener::{self, Shared};
use crate::log::{Log, Logged};
use crate::refusal::Budget;
use crate::repeats::Repeats;
use crate::shard::Shard;
use crate::slicer::{Checker, Context};
use crate::{
    Answer, BlindSpot, Kind, Record, RecordError, Refusal, Refused, Sites, Time, Value, Verdict, Violation, compile,
    late,
};

/// How many records are judged together.
pub const BATCH: usize = 64;

/// A function of the embedding program that a spec may call. It must give the same result for the same arguments.
pub type Function = Box<dyn Fn(&[Literal]) -> Literal + Send>;

/// Checks every property of a spec on one trace.
pub struct Monitor {
    spec: Spec,
    world: World,
    checkers: Vec<Box<dyn Checker>>,
    /// By event. It is empty once the trace has ended.
    intake: Vec<Intake>,
    /// What a record of an undeclared event is, if a property sees those.
    other: Option<EventId>,
    log: Log,
    /// How many records of the log have been judged.
    judged: usize,
    /// How many records there have been, whether or not they are in the log, and the time of the last.
    records: u64,
    time: Option<Time>,
    /// Only for a spec that needs times: the time of each process but that of the last record.
    clocks: Option<HashMap<Option<i64>, Time>>,
    violations: Vec<(usize, Violation)>,
    repeats: Option<Repeats>,
    derivation: Option<Box<Derivation>>,
    is_finished: bool,
    listener: Option<Shared>,
    /// The listener, if it is one.
    estimator: Option<Shared<Estimator>>,
    shard: Shard,
    /// The properties that another shard judges whole, in order.
    elsewhere: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Intake {
    parameters: usize,
    /// How many arguments a record of it has. It is beyond all counts for a derived event, which has no records.
    arguments: usize,
    /// Whether any property sees it.
    is_seen: bool,
}

impl Monitor {
    /// Compiles the properties.
    pub fn new(spec: &Spec) -> Result<Self, Refusal> {
        Self::with_functions(spec, Vec::new())
    }

    /// As [`Self::new`], for a spec that was loaded with the names of these functions.
    pub fn with_functions(spec: &Spec, functions: Vec<Function>) -> Result<Self, Refusal> {
        match spec.properties.iter().position(|property| property.is_of_races()) {
            Some(index) => Err(Refused::Concurrent.of(index, &spec.properties[index].name)),
            None => Self::compile(spec, functions),
        }
    }

    /// As [`Self::new`], but it does not refuse a `never concurrent`. It leaves that to others, with no sure verdict.
    pub fn leaving_races(spec: &Spec) -> Result<Self, Refusal> {
        Self::compile(spec, Vec::new())
    }

    /// Why [`Self::leaving_races`] refuses a spec, if it does. It goes on past a property that is refused by itself.
    pub fn refusals(spec: &Spec) -> Vec<Refusal> {
        let (mut world, mut checkers, mut refusals) = (Self::world(spec, Vec::new()), Vec::new(), Vec::new());
        for checker in compile::checkers(spec, &mut world.atoms, Budget::default()) {
            match checker {
                Ok(checker) => checkers.push(checker),
                Err(refusal) => refusals.push(refusal),
            }
        }
        if refusals.is_empty() {
            refusals.extend(Self::assemble(spec, world, checkers).err());
        }
        refusals
    }

    fn compile(spec: &Spec, functions: Vec<Function>) -> Result<Self, Refusal> {
        let mut world = Self::world(spec, functions);
        let checkers = compile::checkers(spec, &mut world.atoms, Budget::default()).collect::<Result<_, _>>()?;
        Self::assemble(spec, world, checkers)
    }

    fn world(spec: &Spec, functions: Vec<Function>) -> World {
        let types = spec.events.iter().map(|event| event.parameters.iter().map(|it| it.ty).collect()).collect();
        World { functions, types, ..World::default() }
    }

    fn assemble(spec: &Spec, mut world: World, checkers: Vec<Box<dyn Checker>>) -> Result<Self, Refusal> {
        let derivation = Derivation::new(spec, &mut world.atoms)?;
        world.atoms.pin();
        let mut intake = Vec::from_iter(spec.events.iter().map(|event| {
            let parameters = event.parameters.len();
            Intake { parameters, arguments: event.derivation.map_or(parameters, |_| usize::MAX), is_seen: false }
        }));
        intake[EventId::SHUTDOWN.0].is_seen = true;
        spec.consumers()
            .filter(|property| !property.is_of_races())
            .flat_map(|property| &property.alphabet)
            .for_each(|pattern| intake[pattern.event.0].is_seen = true);
        Self {
            spec: spec.clone(),
            world,
            checkers,
            intake,
            other: spec.other_event(),
            log: Log::new(&spec.events),
            judged: 0,
            records: 0,
            time: None,
            clocks: (spec.properties.iter().any(|it| it.is_timed() || it.reads_time()) || !spec.intervals.is_empty())
                .then(HashMap::default),
            violations: Vec::new(),
            repeats: None,
            derivation,
            is_finished: false,
            listener: None,
            estimator: None,
            shard: Shard::WHOLE,
            elsewhere: Vec::new(),
        }
        .check_reactions()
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
        let (&Record { event, time, thread, process, origin, .. }, count) = (record, arguments.len());
        let event = match event.map(|event| (event, self.intake.get(event.0))) {
            Some((event, Some(&Intake { arguments, is_seen, .. }))) if arguments == count => is_seen.then_some(event),
            None if self.other.is_some() => return self.feed_other(record),
            None if !self.is_finished => None,
            _ => return Err(self.refusal_of(event, count)),
        };
        if self.clocks.is_some() {
            self.follow_clock(process, time)?;
        } else if time.is_some() {
            self.time = time;
        }
        self.records += 1;
        let (index, time, has_time) = (self.records, self.time.unwrap_or_default(), self.time.is_some());
        let logged = Logged { event, index, origin: origin.unwrap_or(index), process, time, has_time };
        if event.is_some() {
            let (room, atoms) = (self.log.push(logged), &mut self.world.atoms);
            room[count] = thread.map_or(Atom::NULL, |thread| atoms.of_value(Value::Signed(thread)));
            for (place, argument) in room.iter_mut().zip(arguments) {
                *place = atoms.of_value(argument);
            }
        } else if self.clocks.is_some() || self.log.running().is_none_or(|last| last.process != process) {
            self.log.push(logged);
        } else {
            return Ok(());
        }
        if self.derivation.is_some() {
            self.derive();
        }
        if self.log.written() - self.judged == BATCH {
            self.catch_up();
        }
        Ok(())
    }

    #[inline(never)]
    fn feed_other(&mut self, record: &Record<'_>) -> Result<(), RecordError> {
        self.feed(&Record { event: self.other, arguments: &[], ..*record })
    }

    #[cold]
    fn refusal_of(&self, event: Option<EventId>, found: usize) -> RecordError {
        let id = event.unwrap_or(EventId::STARTUP).0;
        match self.spec.events.get(id) {
            _ if self.is_finished => RecordError::Finished,
            None => RecordError::UnknownEvent(format!("number {id}")),
            Some(event) if event.derivation.is_some() => RecordError::Derived(event.name.clone()),
            Some(event) => {
                RecordError::Arguments { event: event.name.clone(), expected: event.parameters.len(), found }
            }
        }
    }

    /// Moves to the time of a record. With time bounds every record is logged, and each process has its own time.
    fn follow_clock(&mut self, process: Option<i64>, time: Option<Time>) -> Result<(), RecordError> {
        let Some(clocks) = &mut self.clocks else { return Ok(()) };
        let running = self.log.running().filter(|last| last.has_time).map(|last| (last.process, last.time));
        let own = running.filter(|&(last, _)| last == process).map(|(_, time)| time);
        let before = own.or_else(|| clocks.get(&process).copied());
        if time.zip(before).is_some_and(|(time, before)| time < before) {
            return Err(RecordError::TimeGoesBack);
        }
        if own.is_none() {
            clocks.remove(&process);
            clocks.extend(running);
        }
        self.time = time.or(self.time).max(before);
        Ok(())
    }

    /// Takes a record that has only an event's name and arguments. Only for a `.qtl` spec may the event be undeclared.
    pub fn emit(&mut self, event: &str, arguments: &[Value<'_>]) -> Result<(), RecordError> {
        let event = match self.spec.event_id(event) {
            None if self.other.is_none() => return Err(RecordError::UnknownEvent(event.into())),
            found => found,
        };
        self.feed(&Record { event, arguments, ..Record::default() })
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
                (violation.event_index, violation.origin) = (Some(self.records), None);
            }
        }
    }

    /// Takes account of something that the trace cannot show, from the last record on.
    pub fn allow_for(&mut self, spot: &BlindSpot) {
        self.catch_up();
        match self.derivation {
            Some(_) => self.pass_on(spot),
            None => self.checkers.iter_mut().for_each(|checker| checker.allow_for(spot)),
        }
        self.listener.iter().for_each(|own| listener::lock(own).allow_for(spot));
    }

    /// Whether a property, given by its index, can still be violated or answered after
    /// [an unknown past](BlindSpot::UnknownPast).
    pub fn can_judge_late(&mut self, property: usize) -> bool {
        self.spec.properties[property].is_query()
            || self.derivation.as_ref().is_none_or(|it| it.blindness.spares(&self.spec.properties[property]))
                && late::checker(&self.spec, property, &mut self.world.atoms).is_some()
    }

    /// As [`Self::verdicts`], with `None` for a property that a blind spot has kept from a part of the trace.
    pub fn sure_verdicts(&mut self) -> Vec<Option<Verdict>> {
        let verdicts = self.verdicts().into_iter().enumerate();
        let is_doubted = |index| self.derivation.as_ref().is_some_and(|it| it.doubted.contains(&index));
        let is_whole = |index: usize| !self.checkers[index].is_blind() && !is_doubted(index);
        verdicts.map(|(index, verdict)| (verdict == Verdict::False || is_whole(index)).then_some(verdict)).collect()
    }

    /// From now on only counts a violation if an earlier one of its property and process had a witness with the same events
    /// at the same places, and with the same last. The place of an event is the part of its origin under `site_mask`.
    pub fn fold_repeats(&mut self, site_mask: u64) {
        self.repeats = Some(Repeats::new(site_mask));
    }

    /// How often each violation has been repeated, if at all. They are all forgotten, so the next of each is given again.
    pub fn take_repeats(&mut self) -> Vec<(Sites, u64)> {
        self.repeats.as_mut().map(Repeats::take).unwrap_or_default()
    }

    /// How many violations of a property have been folded as repeats, whether or not their counts were taken.
    pub fn folded(&self, property: usize) -> u64 {
        self.repeats.as_ref().and_then(|repeats| repeats.folded.get(property)).copied().unwrap_or(0)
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

    /// Has the properties judge what is new in the log, but for the `emitters`, which have done so.
    fn judge_batch(&mut self, emitters: &[usize]) {
        let (records, mut indexes) = (self.judged..self.log.written(), 0..);
        let known = self.violations.partition_point(|&(end, _)| end <= records.start);
        self.judged = records.end;
        self.each_checker(|checker, context| {
            if indexes.next().is_some_and(|index| emitters.binary_search(&index).is_err()) {
                checker.judge(records.clone(), context);
            }
        });
        self.violations[known..].sort_by_key(|&(end, _)| end);
        let heard = (&self.spec, &self.log, &self.world.atoms);
        self.listener.iter().for_each(|own| listener::tell(own, records.clone(), heard));
    }

    fn catch_up(&mut self) {
        if self.judged == self.log.written() {
            return;
        }
        let derivation = self.derivation.take();
        self.judge_batch(derivation.as_ref().map_or(&[], |derivation| &derivation.emitters));
        self.derivation = derivation;
        self.collect_atoms();
    }

    fn collect_atoms(&mut self) {
        if self.world.atoms.is_collection_due() {
            self.collect_atoms_now();
        }
    }

    fn collect_atoms_now(&mut self) {
        self.world.atoms.collect(|hold| {
            self.log.trace(hold);
            self.derivation.iter().for_each(|derivation| derivation.intervals.trace(hold));
            self.listener.iter().for_each(|own| listener::lock(own).trace(hold));
            self.checkers.iter().for_each(|checker| checker.trace(hold));
        });
    }

    /// Ends the trace, with a `shutdown` for each process that has had none.
    pub fn finish(&mut self) {
        self.catch_up();
        self.intake.clear();
        if !std::mem::replace(&mut self.is_finished, true) {
            self.each_checker(|checker, context| checker.finish(context));
            self.listener.iter().for_each(|own| listener::lock(own).finish(&self.world.atoms));
        }
    }

    /// The violations since the last call, in the order in which they became certain.
    pub fn violations(&mut self) -> Vec<Violation> {
        self.take_findings(|kind| kind != Kind::Matched)
    }

    /// Likewise the matches of the properties that have `on match`.
    pub fn matches(&mut self) -> Vec<Violation> {
        self.take_findings(|kind| kind == Kind::Matched)
    }

    /// Both, in one order.
    pub fn findings(&mut self) -> Vec<Violation> {
        self.take_findings(|_| true)
    }

    fn take_findings(&mut self, is_wanted: impl Fn(Kind) -> bool) -> Vec<Violation> {
        self.take_placed(is_wanted).into_iter().map(|(_, found)| found).collect()
    }

    fn take_placed(&mut self, is_wanted: impl Fn(Kind) -> bool) -> Vec<(usize, Violation)> {
        self.catch_up();
        self.world.ration.renew();
        // The end of a trace may have millions, so they are not copied.
        let mut taken = std::mem::take(&mut self.violations);
        self.violations.extend(taken.extract_if(.., |(_, found)| !is_wanted(found.kind)));
        taken.retain(|(_, found)| self.elsewhere.binary_search(&found.property).is_err());
        taken
    }

    /// The answers of the queries, for the processes that have ended since the last call. [`Self::finish`] ends all.
    pub fn answers(&mut self) -> Vec<Answer> {
        self.catch_up();
        self.each_checker(|checker, context| checker.answers(false, context)).into_iter().flatten().collect()
    }

    /// The answers for the processes that have not ended, as things stand.
    pub fn interim_answers(&mut self) -> Vec<Answer> {
        self.catch_up();
        self.each_checker(|checker, context| checker.answers(true, context)).into_iter().flatten().collect()
    }

    /// The verdict of each property. One with time bounds is inconclusive, not true, if no record has had a time.
    pub fn verdicts(&mut self) -> Vec<Verdict> {
        self.catch_up();
        let (known, repeats, ration) = (self.violations.len(), self.repeats.take(), self.world.ration.clone());
        let mut verdicts = self.each_checker(|checker, context| checker.verdict(context));
        self.violations.truncate(known);
        (self.repeats, self.world.ration) = (repeats, ration);
        let lacks_time = self.records > 0 && self.time.is_none();
        for (verdict, property) in verdicts.iter_mut().zip(&self.spec.properties) {
            if lacks_time && self.spec.needs_times(property) && *verdict == Verdict::True {
                *verdict = Verdict::Inconclusive;
            }
        }
        verdicts
    }

    /// How many slices, facts and parts of intervals are in memory.
    pub fn slices(&mut self) -> usize {
        self.catch_up();
        let parts = self.derivation.iter().map(|derivation| derivation.intervals.len());
        self.checkers.iter().map(|checker| checker.slices()).chain(parts).sum()
    }
}
