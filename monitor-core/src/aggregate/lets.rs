//! A property's `let`s, made ready to be worked out.

use language::aggregate::{Derived, Let, Statistic};
use language::formula::Interval;
use language::property::{Property, Role, VariableId};

use super::dependence::{shares, warm_ups};
use super::tally::Tally;
use crate::alphabet::{Alphabet, Matcher, topic};
use crate::atom::{Atom, Atoms, Number};
use crate::body::Turn;
use crate::formula::{Evaluator, Expression, Lowering, NodeId, Nodes, Program};
use crate::table::Topics;
use crate::{Refused, Time};

pub struct Lets {
    program: Program,
    /// Those that each slice has its own of, and those that are the same in all, which a process keeps once.
    pub own: Group,
    shared: Group,
    /// Those that have names.
    pub named: Vec<VariableId>,
}

#[derive(Default)]
pub struct Group {
    /// Each reads only those before it, and shared ones.
    all: Vec<Compiled>,
    pub topics: Topics,
    /// How many are aggregates.
    tallies: usize,
}

struct Compiled {
    variable: VariableId,
    /// For how many nanoseconds after an unknown past its value rests on that; `None` where the past is known.
    warm_up: Option<i64>,
    work: Work,
}

enum Work {
    Term(Expression),
    Aggregate(Aggregate),
}

struct Aggregate {
    /// An index into its group's tallies.
    tally: usize,
    statistic: Statistic,
    window: Interval,
    sample: Expression,
    /// The variables of the sample, if the verdict or an answer rests on it.
    inputs: Vec<VariableId>,
    sources: Vec<Source>,
}

struct Source {
    matcher: Matcher,
    binds: Vec<(usize, VariableId)>,
    condition: Option<NodeId>,
}

impl Lets {
    pub fn new(property: &Property, alphabet: &Alphabet, atoms: &mut Atoms, is_late: bool) -> Result<Self, Refused> {
        let (mut nodes, warm_ups, shares) = (Nodes::default(), warm_ups(property), shares(property));
        let (mut lowering, mut groups) =
            (Lowering { nodes: &mut nodes, atoms, alphabet: None }, <[Group; 2]>::default());
        for Let { variable, value, .. } in &property.lets {
            let group = &mut groups[usize::from(shares[variable.0])];
            let work = match value {
                Derived::Term(term) => Work::Term(lowering.term(term)),
                Derived::Aggregate(written) => {
                    let sources = written.sources.iter().map(|source| Source {
                        matcher: alphabet.matchers[source.pattern.0].clone(),
                        binds: source.binds.clone(),
                        condition: source.condition.as_ref().map(|condition| lowering.formula(condition)),
                    });
                    let (sources, sample) = (sources.collect(), lowering.term(&written.sample));
                    written.sources.iter().for_each(|source| group.topics |= topic(source.pattern));
                    group.tallies += 1;
                    let (statistic, window) = (written.statistic, written.window);
                    let mut inputs = written.sample.variables();
                    inputs.retain(|_| property.tallied.judged.contains(variable));
                    Work::Aggregate(Aggregate { tally: group.tallies - 1, statistic, window, sample, inputs, sources })
                }
            };
            group.all.push(Compiled { variable: *variable, warm_up: is_late.then_some(warm_ups[variable.0]), work });
        }
        let [own, shared] = groups;
        let named =
            property.lets.iter().map(|own| own.variable).filter(|id| property.variables[id.0].role == Role::Let);
        let program = Program::of_conditions(&nodes, property, alphabet)?;
        Ok(Self { program, own, shared, named: named.collect() })
    }

    /// Adds the turn's event to the tallies that all slices share, and leaves their values in scope.
    #[inline]
    pub fn share(&self, turn: &mut Turn<'_>) {
        turn.scope.has_no_number = false;
        if !self.shared.all.is_empty() {
            let mut tallies = std::mem::take(&mut turn.scope.tallies);
            self.take(&self.shared, &mut tallies, turn);
            turn.scope.tallies = tallies;
        }
    }

    /// As [`Self::share`], for a slice's own. Returns whether the event has contributed.
    #[inline]
    pub fn step(&self, tallies: &mut Box<[Tally]>, turn: &mut Turn<'_>) -> bool {
        turn.load();
        self.take(&self.own, tallies, turn)
    }

    /// There are no tallies while all are empty.
    #[inline]
    fn take(&self, group: &Group, tallies: &mut Box<[Tally]>, turn: &mut Turn<'_>) -> bool {
        let (mut evaluator, mut has_contributed) = (Evaluator::new(&self.program, turn), false);
        for own in &group.all {
            if let Work::Aggregate(aggregate @ Aggregate { tally, statistic, window, .. }) = &own.work
                && own.warm_up != Some(i64::MAX)
            {
                let now = evaluator.moment.time;
                if let Some(sample) = aggregate.sample(&mut evaluator) {
                    if tallies.is_empty() {
                        *tallies = vec![Tally::default(); group.tallies].into();
                    }
                    tallies[*tally].add(sample, now, *statistic, *window);
                    has_contributed = true;
                }
                tallies.get_mut(*tally).into_iter().for_each(|tally| tally.slide(now, *statistic, *window));
            }
            self.show(own, tallies, &mut evaluator);
        }
        has_contributed
    }

    /// Puts in scope the values at the turn's time, with no event.
    #[cold]
    pub fn recall(&self, tallies: &[Tally], turn: &mut Turn<'_>) {
        let (mut shared, mut own) = (std::mem::take(&mut turn.scope.tallies), Box::from(tallies));
        let mut evaluator = Evaluator::new(&self.program, turn);
        for (group, tallies) in [(&self.shared, &mut shared), (&self.own, &mut own)] {
            group.slide(tallies, evaluator.moment.time);
            group.all.iter().for_each(|own| self.show(own, tallies, &mut evaluator));
        }
        turn.scope.tallies = shared;
    }

    #[inline]
    fn show(&self, own: &Compiled, tallies: &[Tally], evaluator: &mut Evaluator<'_>) {
        let value = match &own.work {
            _ if own
                .warm_up
                .is_some_and(|wait| evaluator.moment.time.0.saturating_sub(evaluator.scope.begun.0) <= wait) =>
            {
                // A guard that reads this goes both ways, and a bound on it is not checked.
                Some(Atom::UNBOUND)
            }
            Work::Term(term) => evaluator.value(term),
            &Work::Aggregate(Aggregate { tally, statistic, .. }) => {
                let value =
                    tallies.get(tally).map_or_else(|| Tally::default().value(statistic), |it| it.value(statistic));
                value.map(|value| evaluator.world.atoms.of_number(value))
            }
        };
        evaluator.scope.set(own.variable, value.unwrap_or(Atom::NULL));
    }
}

impl Group {
    fn aggregates(&self) -> impl Iterator<Item = &Aggregate> {
        self.all.iter().filter_map(|own| if let Work::Aggregate(it) = &own.work { Some(it) } else { None })
    }

    /// Lets time pass.
    pub fn slide(&self, tallies: &mut Box<[Tally]>, now: Time) {
        self.aggregates().zip(&mut *tallies).for_each(|(own, tally)| tally.slide(now, own.statistic, own.window));
        if tallies.iter().all(Tally::is_empty) {
            *tallies = Box::default();
        }
    }

    /// The last time at which some window that has an end still has a sample.
    pub fn lasts_until(&self, tallies: &[Tally]) -> Option<Time> {
        self.aggregates().zip(tallies).filter_map(|(own, tally)| tally.lasts_until(own.window)).max()
    }
}

impl Aggregate {
    /// What the event contributes to the slice that is in scope.
    #[inline]
    fn sample(&self, evaluator: &mut Evaluator<'_>) -> Option<Number> {
        let (event, arguments) = (evaluator.moment.event, evaluator.moment.arguments);
        self.sources.iter().find(|Source { matcher, binds, condition }| {
            let is_own =
                |&(position, variable): &(usize, VariableId)| evaluator.scope.get(variable) == arguments[position];
            if matcher.event != event || !matcher.has_constants_of(arguments) || !matcher.variables.iter().all(is_own) {
                return false;
            }
            binds.iter().for_each(|&(position, variable)| evaluator.scope.set(variable, arguments[position]));
            condition.is_none_or(|condition| evaluator.holds(condition))
        })?;
        let sample = evaluator.value(&self.sample).and_then(|sample| evaluator.world.atoms.number(sample));
        if sample.is_none() {
            let is_bad =
                |value| ![Atom::NULL, Atom::UNBOUND].contains(&value) && evaluator.world.atoms.number(value).is_none();
            evaluator.scope.has_no_number |= self.inputs.iter().any(|&input| is_bad(evaluator.scope.get(input)));
        }
        sample.filter(|number| !number.is_nan())
    }
}
