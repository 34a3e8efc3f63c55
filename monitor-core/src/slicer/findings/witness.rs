//! Picks the few events that show how a failure came about.

use language::formula::{Formula, Interval};
use language::property::{Body as Written, Role, VariableId};
use smallvec::SmallVec;

use super::{Case, Context};
use crate::Witnessed;
use crate::alphabet::Matcher;
use crate::atom::Atom;
use crate::body::Body;
use crate::log::Mark;
use crate::repeats::Outline;
use crate::slicer::stepper::Failed;

/// How many of the latest events with a violation's values its witness has, where they come from the log.
const LATEST_EVENTS: usize = 4;

type Marks = SmallVec<[Mark; 8]>;
type Numbers = SmallVec<[usize; 8]>;

impl<B: Body> Case<'_, B> {
    /// The value that a variable had in an event of the slice. That of a `forall` is sure only where the event was picked by it.
    fn lasting_value(&self, variable: VariableId, is_picked: bool) -> Option<Atom> {
        let role = &self.plan.property.variables[variable.0].role;
        self.value(variable).filter(|_| *role == Role::Quantified || is_picked && *role == Role::Bound)
    }

    /// The events of the witness that the slice remembers.
    fn marks(&self) -> Marks {
        let Failed { failure, marks, last } = self.failed;
        let of_slice = marks.iter().copied().filter(|mark| mark.is_set() && !self.plan.body.is_first_order());
        let of_slice = of_slice.filter(|mark| !self.is_unrelated(mark.origin(), |own| own.id == mark.pattern()));
        of_slice.chain(failure.since).chain(*last).collect()
    }

    /// Whether the witness has other events too. A slice that was back at its start has been freed, with its marks.
    fn needs_log(&self) -> bool {
        self.plan.body.is_first_order() || !self.failed.marks[0].is_set() && self.failed.last.is_some()
    }

    /// The events of the witness that have left the log, and the numbers of those that are in it.
    fn pick(&self) -> (Marks, Numbers) {
        let (Context { log, end, process, .. }, is_first_order) = (self.context, self.plan.body.is_first_order());
        let is_own = |number: &usize| self.plan.property.across_processes || log.record(*number).process == *process;
        let (mut marks, mut numbers) = (self.marks(), Numbers::new());
        marks.retain(|&mut mark| {
            let is_it = |number: &usize| {
                log.record(*number).origin == mark.origin()
                    && is_own(number)
                    && self.fits(self.matcher(mark), *number, false).is_some()
            };
            log.before(*end).rfind(is_it).map(|number| numbers.push(number)).is_none()
        });
        if self.needs_log() {
            let has_values =
                |number: &usize| {
                    self.plan.alphabet.matchers.iter().any(|matcher| {
                        self.fits(matcher, *number, true).is_some_and(|has_any| has_any || !is_first_order)
                    })
                };
            let is_related = |number: &usize| {
                !self.is_unrelated(log.record(*number).origin, |own| self.fits(own, *number, true).is_some())
            };
            let until = if is_first_order { *end } else { numbers.last().map_or(0, |failure| failure + 1) };
            let candidates = log.latest_with(self.common_value(), log.before(*end).start..until);
            numbers.extend(candidates.filter(is_own).filter(has_values).filter(is_related).take(LATEST_EVENTS));
        }
        numbers.sort_unstable();
        numbers.dedup();
        (marks, numbers)
    }

    /// A value that every event of the witness must have.
    fn common_value(&self) -> Option<Atom> {
        let (first, others) = self.plan.alphabet.matchers.split_first()?;
        let is_common = |id: &VariableId| others.iter().all(|other| other.variables.iter().any(|(_, own)| own == id));
        first.variables.iter().map(|&(_, id)| id).filter(is_common).find_map(|id| self.lasting_value(id, true))
    }

    pub(super) fn outline(&self) -> Outline {
        let (marks, numbers) = if self.needs_log() { self.pick() } else { (self.marks(), Numbers::new()) };
        let records = numbers.iter().map(|&number| self.context.log.record(number));
        let logged = records.filter_map(|record| Some((record.origin, record.event?)));
        marks.iter().map(|&mark| (mark.origin(), self.matcher(mark).event)).chain(logged).collect()
    }

    pub(super) fn witness(&self) -> Vec<Witnessed> {
        let (marks, numbers) = self.pick();
        // Neither `startup` nor `shutdown` is in the log.
        let is_shutdown = |mark: &Mark| self.matcher(*mark).event == language::spec::EventId::SHUTDOWN;
        let (shutdown, mut old): (Vec<_>, Vec<_>) = marks.into_iter().partition(is_shutdown);
        old.sort_by_key(|mark| mark.origin());
        old.dedup_by_key(|mark| (mark.origin(), self.matcher(*mark).event));
        let old = old.into_iter().map(|mark| self.recalled(mark));
        old.chain(numbers.into_iter().filter_map(|number| self.context.witnessed(number)))
            .chain(shutdown.last().map(|&mark| self.recalled(mark)))
            .collect()
    }

    /// Under an outermost `always`, what comes before the event that made an obligation has no part in its failure, and
    /// a later event of the same pattern makes one of its own.
    fn is_unrelated(&self, origin: u64, matches: impl Fn(&Matcher) -> bool) -> bool {
        let repeats = matches!(&self.plan.property.body, Written::Assert(formula) if starts_with_always(formula));
        let since = self.failed.failure.since.filter(|_| repeats);
        since.is_some_and(|since| origin < since.origin() || matches(self.matcher(since)))
    }

    /// Whether a record that matches a pattern for this binding has any of its values; `None` if it does not match.
    fn fits(&self, matcher: &Matcher, number: usize, is_picked: bool) -> Option<bool> {
        let moment = self.context.log.moment(number).filter(|moment| moment.event == matcher.event)?;
        let known = || {
            matcher
                .variables
                .iter()
                .filter_map(|&(position, variable)| Some((position, self.lasting_value(variable, is_picked)?)))
        };
        let agrees = matcher.has_constants_of(moment.arguments)
            && known().all(|(position, value)| moment.arguments[position] == value);
        agrees.then(|| known().next().is_some())
    }

    fn recalled(&self, mark: Mark) -> Witnessed {
        let (matcher, atoms) = (self.matcher(mark), &self.context.world.atoms);
        let count = self.context.spec.events[matcher.event.0].parameters.len();
        let mut values = vec![None; count + 1];
        matcher.constants.iter().for_each(|&(position, constant)| values[position] = Some(constant));
        let is_picked = self.failed.failure.since == Some(mark);
        matcher
            .variables
            .iter()
            .for_each(|&(position, variable)| values[position] = self.lasting_value(variable, is_picked));
        let thread = values.pop().flatten().and_then(|thread| atoms.integer(thread));
        let arguments = values.into_iter().map(|value| atoms.literal(value?)).collect();
        Witnessed { event: matcher.event, origin: mark.origin(), arguments, time: None, thread }
    }
}

impl Context<'_> {
    /// A record that is in the log.
    pub fn witnessed(&self, number: usize) -> Option<Witnessed> {
        let (Context { spec, world, log, .. }, record) = (self, self.log.record(number));
        let (event, arguments) = (record.event?, log.arguments(number));
        let count = spec.events[event.0].parameters.len();
        Some(Witnessed {
            event,
            origin: record.origin,
            arguments: arguments[..count].iter().map(|&argument| world.atoms.literal(argument)).collect(),
            time: record.has_time.then_some(record.time),
            thread: world.atoms.integer(arguments[count]),
        })
    }
}

fn starts_with_always(formula: &Formula) -> bool {
    match formula {
        Formula::Forall(_, inner) => starts_with_always(inner),
        _ => matches!(formula, Formula::Always(Interval::ANY, _)),
    }
}
