//! Orders between two events in the life of one object or process: precedence, response and alternation.

use std::collections::BTreeSet;

use language::spec::{EventId, Spec};
use smallvec::SmallVec;

use super::draft::{Draft, Pattern, State, Subject, Target};
use super::kind::Role;
use super::support::{Sites, Support, is_beyond_chance};

/// A bit for each symbol. Those beyond its width are in no set, so nothing is said to need them.
pub type Set = u128;

pub fn bit(symbol: usize) -> Set {
    Set::checked_shl(1, symbol as u32).unwrap_or(0)
}

/// The symbols of a life, each with the time of its last event, the latest last.
pub type History = SmallVec<[(usize, u64); 4]>;

/// What has been true of a symbol in every life.
#[derive(Clone)]
struct Always {
    /// These came before its first event, between any two of them, and after the last.
    before: Set,
    between: Set,
    after: Set,
    support: Support,
    /// How many of its lives were seen to end.
    ended: u64,
    /// Of its first event in each life.
    sites: Sites,
}

#[derive(Clone, Default)]
pub struct Orders(Vec<Always>);

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Precedence,
    Response,
    Alternation,
}

fn set_of(history: &[(usize, u64)]) -> Set {
    history.iter().fold(0, |set, &(symbol, _)| set | bit(symbol))
}

impl Orders {
    #[inline]
    pub fn step(&mut self, history: &mut History, symbol: usize, now: u64, (trace, site): (u64, u64)) {
        if self.0.len() <= symbol {
            self.0.resize(
                symbol + 1,
                Always {
                    before: !0,
                    between: !0,
                    after: !0,
                    support: Support::default(),
                    ended: 0,
                    sites: Sites::default(),
                },
            );
        }
        let (always, place) = (&mut self.0[symbol], history.iter().rposition(|&(own, _)| own == symbol));
        always.support.add(place.is_none(), trace);
        match place {
            Some(place) => {
                always.between &= set_of(&history[place + 1..]);
                history.remove(place);
            }
            None => {
                always.before &= set_of(history);
                always.sites.add(trace, site);
            }
        }
        history.push((symbol, now));
    }

    pub fn end(&mut self, history: &History) {
        let mut later = 0;
        for &(symbol, _) in history.iter().rev() {
            self.0[symbol].after &= later;
            self.0[symbol].ended += 1;
            later |= bit(symbol);
        }
    }

    /// The orders among some pairs that are no luck, and that no two others imply. Each has the support of its premise.
    fn find(&self, is_pair: impl Fn(usize, usize) -> bool, least: u64) -> Vec<(Order, usize, usize, Support)> {
        let seen = || (0..self.0.len()).filter(|&symbol| self.0[symbol].support.events > 0);
        let pairs = seen().flat_map(|a| seen().map(move |b| (a, b)));
        let pairs = Vec::from_iter(pairs.filter(|&(a, b)| a != b && is_pair(a, b)));
        let holds = |order, a: usize, b: usize| {
            let (first, second) = (&self.0[a], &self.0[b]);
            let (precedes, responds) = (second.before & bit(a) != 0, first.after & bit(b) != 0);
            // If the events of a life were shuffled, the commoner of the two would mostly come first, and last too.
            let share = first.support.events as f64 / (first.support.events + second.support.events) as f64;
            let (is_so, chance, times) = match order {
                Order::Precedence => (precedes && !second.sites.is_habit(), share, second.support.objects),
                // If `b` always leads to `a` too, it drives a loop, and another run may leave that early.
                Order::Response => {
                    let is_loop = first.before & bit(b) != 0;
                    (responds && !is_loop && !first.sites.is_habit(), 1.0 - share, first.ended)
                }
                Order::Alternation => {
                    let take_turns = first.between & bit(b) != 0 && second.between & bit(a) != 0;
                    let repeats = first.support.events - first.support.objects;
                    (precedes && responds && take_turns && first.ended > 0, 0.5, repeats)
                }
            };
            is_so && times >= least && is_beyond_chance(chance.max(0.5), times, pairs.len()) && is_pair(a, b)
        };
        let is_direct =
            |order, a, b| holds(order, a, b) && !seen().any(|via| holds(order, a, via) && holds(order, via, b));
        let mut found = Vec::new();
        for &(a, b) in &pairs {
            let orders = match holds(Order::Alternation, a, b) {
                true => &[Order::Alternation][..],
                false => &[Order::Precedence, Order::Response],
            };
            let support = |order| self.0[if order == Order::Precedence { b } else { a }].support;
            found.extend(orders.iter().filter(|&&it| is_direct(it, a, b)).map(|&it| (it, a, b, support(it))));
        }
        found
    }
}

/// The lifecycle has those of the events that begin and end an object.
pub fn of_objects(subject: &Subject<'_>, least_support: u64) -> Vec<Draft> {
    let is_use = |symbol: usize| subject.kind.symbols[symbol].role == Role::Uses;
    let found = subject.tally.orders.find(|a, b| is_use(a) && is_use(b), least_support).into_iter();
    // An event may both begin an object and use it.
    let makers = (0..).zip(&subject.tally.counts).filter(|(_, [outside, _])| *outside > 0).map(|(symbol, _)| symbol);
    let found = found.filter(|&(order, a, ..)| order != Order::Precedence || !makers.clone().eq([a]));
    found.map(|(order, a, b, it)| draft(order, [a, b].map(|it| subject.pattern(it)), it, Some(subject))).collect()
}

/// Two events that both name objects are ordered by those, if at all.
pub fn of_processes(
    spec: &Spec,
    orders: &Orders,
    subjects: &[Option<Subject<'_>>],
    unseen: &BTreeSet<EventId>,
    least_support: u64,
) -> Vec<Draft> {
    let of_objects = BTreeSet::from_iter(subjects.iter().flatten().flat_map(|it| &it.kind.symbols).map(|it| it.event));
    let is_pair = |a, b| {
        let pair = [a, b].map(EventId);
        !pair.iter().all(|event| of_objects.contains(event)) && !pair.iter().any(|event| unseen.contains(event))
    };
    let found = orders.find(is_pair, least_support).into_iter();
    found.map(|(order, a, b, it)| draft(order, [a, b].map(|it| Pattern::any(spec, EventId(it))), it, None)).collect()
}

fn draft(order: Order, [a, b]: [Pattern; 2], support: Support, subject: Option<&Subject<'_>>) -> Draft {
    let (first, second) = (a.shown(), b.shown());
    let of = subject.map(|subject| format!(" of {}", subject.shown())).unwrap_or_default();
    let (relation, meaning) = match order {
        Order::Precedence => ("before", format!("{second} comes only after {first}")),
        Order::Response => ("then", format!("{first} is always followed by {second}")),
        Order::Alternation => ("alternates_with", format!("{first} and {second} take turns")),
    };
    let name = format!("{}_{relation}_{}", a.word(), b.word());
    let (mut idle, mut begun) = (vec![(a.clone(), Target::State("begun"))], Vec::new());
    if order != Order::Response {
        idle.push((b.clone(), Target::Error(format!("{second}{of} comes with no {first} before it"))));
    }
    if order != Order::Precedence {
        begun.push((b, Target::State("idle")));
    }
    if order == Order::Alternation {
        begun.push((a, Target::Error(format!("{first}{of} comes twice with no {second} between"))));
    }
    if let Some(subject) = subject {
        begun.extend(subject.each(Role::Begins, |_| Target::State("idle")));
        begun.extend(subject.each(Role::Ends, |end| match order {
            Order::Precedence => Target::State("idle"),
            _ => Target::Error(format!("{}{of} comes after {first} with no {second} between", end.shown())),
        }));
    }
    // Where an event ends an object, a missing end is for the lifecycle to report.
    let is_owed = order != Order::Precedence && subject.is_none_or(|it| it.kind.with_role(Role::Ends).next().is_none());
    let pending = is_owed.then(|| format!("{first}{of} is never followed by {second}"));
    Draft {
        name,
        meaning: format!("For each {}, {meaning}.", subject.map_or("process", |subject| &subject.variable)),
        support: support.shown(if subject.is_some() { ["object", "objects"] } else { ["process", "processes"] }),
        variables: subject.iter().map(|subject| subject.variable.clone()).collect(),
        states: vec![
            State { name: "idle", pending: None, transitions: idle },
            State { name: "begun", pending, transitions: begun },
        ],
    }
}
