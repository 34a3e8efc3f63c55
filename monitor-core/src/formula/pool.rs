//! The obligations of one slice. Once they are many, each sleeps until an event that it waits for, or its time.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use language::property::PatternId;
use smallvec::SmallVec;

use super::history::Assignment;
use super::residual::Residual;
use crate::Time;
use crate::alphabet::{Alphabet, Matcher};
use crate::atom::Atom;
use crate::body::Moment;
use crate::log::Mark;
use crate::scope::Scope;
use crate::shedding::{sorted, spilled};

/// Up to this many are all advanced at every event. Debug builds index early, so that tests meet it.
const FEW: usize = if cfg!(debug_assertions) { 2 } else { 6 };

#[derive(Clone, Debug)]
pub struct Obligation {
    /// The values of its variables.
    pub values: Assignment,
    pub residual: Residual,
    pub deadline: Option<Time>,
    /// The event that made it.
    pub since: Option<Mark>,
}

impl PartialEq for Obligation {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values && self.residual == other.residual
    }
}

/// A pattern, and which of its variables had values.
type Shape = (PatternId, u64);

/// What can change an obligation.
#[derive(Debug, Default)]
pub struct Sleep {
    events: SmallVec<[(Shape, u64); 2]>,
    alarm: Option<Time>,
}

impl Sleep {
    pub fn wake_on(&mut self, matcher: &Matcher, scope: &Scope) {
        let value = |index: usize| scope.get(matcher.variables[index].1);
        let bound = (0..matcher.variables.len()).filter(|&index| value(index).generic_of().is_none());
        let shape = (matcher.id, bound.fold(0, |mask, index| mask | 1 << index));
        self.events.push((shape, fingerprint(shape, value)));
    }

    /// Any event from then on.
    pub fn wake_at(&mut self, time: Option<Time>) {
        self.alarm = self.alarm.into_iter().chain(time).min();
    }

    pub fn stay_awake(&mut self) {
        self.wake_at(Some(Time(i64::MIN)));
    }
}

fn fingerprint(shape: Shape, value: impl Fn(usize) -> Atom) -> u64 {
    let values =
        (0..(u64::BITS - shape.1.leading_zeros()) as usize).filter(|index| shape.1 >> index & 1 != 0).map(value);
    values.fold(FixedState::default().hash_one(shape), |hash, value| FixedState::default().hash_one((hash, value)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Tag {
    Deadline(Time),
    Alarm(Time),
    Event(u64),
    Content(u64),
}

#[derive(Clone, Debug, Default)]
struct Sleepers {
    /// By age.
    all: BTreeMap<u64, (Obligation, SmallVec<[Tag; 3]>)>,
    tags: BTreeSet<(Tag, u64)>,
    shapes: BTreeSet<Shape>,
    added: u64,
}

impl Sleepers {
    fn tagged(&self, from: Tag, to: Tag) -> impl Iterator<Item = u64> {
        self.tags.range((from, 0)..=(to, u64::MAX)).map(|&(_, age)| age)
    }

    fn take(&mut self, mut ages: Vec<u64>, taken: &mut Vec<Obligation>) {
        ages.sort_unstable();
        for age in ages {
            if let Some((obligation, tags)) = self.all.remove(&age) {
                tags.into_iter().for_each(|tag| _ = self.tags.remove(&(tag, age)));
                taken.push(obligation);
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pool {
    awake: Vec<Obligation>,
    sleepers: Option<Box<Sleepers>>,
}

impl PartialEq for Pool {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|obligation| other.contains(obligation))
    }
}

impl Pool {
    pub fn bytes(&self) -> usize {
        let asleep = self.sleepers.as_ref().map_or(0, |sleepers| {
            sorted::<(u64, Obligation, [Tag; 3])>(sleepers.all.len()) + sorted::<(Tag, u64)>(sleepers.tags.len())
        });
        let own: usize = self.iter().map(|it| spilled(&it.values) + it.residual.bytes()).sum();
        self.awake.capacity() * size_of::<Obligation>() + asleep + own
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.awake.len() + self.sleepers.as_ref().map_or(0, |sleepers| sleepers.all.len())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Obligation> {
        self.awake.iter().chain(self.sleepers.iter().flat_map(|sleepers| sleepers.all.values().map(|(own, _)| own)))
    }

    fn contains(&self, obligation: &Obligation) -> bool {
        self.awake.contains(obligation)
            || self.sleepers.as_ref().is_some_and(|sleepers| {
                let tag = content(obligation);
                sleepers.tagged(tag, tag).any(|age| sleepers.all[&age].0 == *obligation)
            })
    }

    /// Adds an obligation, unless it is there. `sleep` is asked only if there are many.
    pub fn add(&mut self, mut obligation: Obligation, sleep: impl FnOnce(&mut Obligation) -> Sleep) {
        if self.contains(&obligation) {
            return;
        } else if self.len() < FEW {
            self.awake.reserve_exact(1);
            return self.awake.push(obligation);
        }
        let (Sleep { events, alarm }, sleepers) = (sleep(&mut obligation), self.sleepers.get_or_insert_default());
        sleepers.shapes.extend(events.iter().map(|&(shape, _)| shape));
        let mut tags: SmallVec<_> = events.into_iter().map(|(_, hash)| Tag::Event(hash)).collect();
        tags.extend(
            [Some(content(&obligation)), alarm.map(Tag::Alarm), obligation.deadline.map(Tag::Deadline)]
                .into_iter()
                .flatten(),
        );
        sleepers.added += 1;
        sleepers.tags.extend(tags.iter().map(|&tag| (tag, sleepers.added)));
        sleepers.all.insert(sleepers.added, (obligation, tags));
    }

    /// Takes out those that an event could change.
    pub fn take_woken(&mut self, moment: &Moment<'_>, alphabet: &Alphabet, woken: &mut Vec<Obligation>) {
        woken.append(&mut self.awake);
        let Some(sleepers) = &mut self.sleepers else { return };
        let mut ages: Vec<_> = sleepers.tagged(Tag::Alarm(Time(i64::MIN)), Tag::Alarm(moment.time)).collect();
        for matcher in
            alphabet.of_event(moment.event).iter().filter(|matcher| matcher.has_constants_of(moment.arguments))
        {
            for &shape in sleepers.shapes.range((matcher.id, 0)..=(matcher.id, u64::MAX)) {
                let tag = Tag::Event(fingerprint(shape, |index| moment.arguments[matcher.variables[index].0]));
                ages.extend(sleepers.tagged(tag, tag));
            }
        }
        sleepers.take(ages, woken);
    }

    /// Takes out those whose deadline is before `now`.
    pub fn take_overdue(&mut self, now: Time, overdue: &mut Vec<Obligation>) {
        overdue
            .extend(self.awake.extract_if(.., |obligation| obligation.deadline.is_some_and(|deadline| deadline < now)));
        if let Some(sleepers) = &mut self.sleepers {
            let ages =
                sleepers.tagged(Tag::Deadline(Time(i64::MIN)), Tag::Deadline(Time(now.0.saturating_sub(1)))).collect();
            sleepers.take(ages, overdue);
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        let first = self.sleepers.as_ref().and_then(|sleepers| sleepers.tags.first());
        let of_sleepers = first.and_then(|&(tag, _)| if let Tag::Deadline(time) = tag { Some(time) } else { None });
        self.awake.iter().filter_map(|obligation| obligation.deadline).chain(of_sleepers).min()
    }
}

fn content(obligation: &Obligation) -> Tag {
    Tag::Content(FixedState::default().hash_one((&obligation.values, &obligation.residual)))
}
