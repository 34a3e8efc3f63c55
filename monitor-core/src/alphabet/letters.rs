//! What an automaton reads: for each event, the set of patterns that it matches in one slice.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use language::property::{PatternId, VariableId};
use language::spec::EventId;

use super::{Matcher, topic};
use crate::Refused;
use crate::atom::Atom;
use crate::table::Topics;

const MOST_LETTERS: usize = 1 << 12;

/// An index into [`Letters`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Letter(pub usize);

/// An argument of an event.
pub(super) type Place = (EventId, usize);

/// What patterns ask of each place: a constant, or a variable by its generic value.
#[derive(Clone, Debug)]
pub(super) struct Demands {
    pub by_place: BTreeMap<Place, BTreeMap<PatternId, Atom>>,
    patterns: BTreeMap<EventId, Vec<PatternId>>,
}

impl Demands {
    pub fn new<'a>(matchers: impl Iterator<Item = &'a Matcher>, is_fixed: impl Fn(VariableId) -> bool) -> Self {
        let mut demands = Self { by_place: BTreeMap::new(), patterns: BTreeMap::new() };
        for matcher in matchers {
            demands.patterns.entry(matcher.event).or_default().push(matcher.id);
            let variables = matcher.variables.iter().filter(|&&(_, variable)| is_fixed(variable));
            let variables = variables.map(|&(position, variable)| (position, Atom::generic(variable)));
            for (position, wanted) in matcher.constants.iter().copied().chain(variables) {
                demands.by_place.entry((matcher.event, position)).or_default().insert(matcher.id, wanted);
            }
        }
        demands
    }

    pub fn wanted_at(&self, place: Place) -> BTreeSet<Atom> {
        self.by_place[&place].values().copied().collect()
    }

    /// The sets of patterns that one event can match, given for each place the sets of demands that one value can meet.
    pub fn matchable(&self, mut meetable: impl FnMut(Place) -> Vec<Vec<Atom>>) -> Result<Vec<Vec<PatternId>>, Refused> {
        let mut all = Vec::new();
        for (&event, patterns) in &self.patterns {
            let mut sets = BTreeSet::from([patterns.clone()]);
            for (&place, wanted) in self.by_place.range((event, 0)..=(event, usize::MAX)) {
                let mut narrowed = BTreeSet::new();
                for met in meetable(place) {
                    let is_met = |pattern: &PatternId| wanted.get(pattern).is_none_or(|wanted| met.contains(wanted));
                    narrowed.extend(sets.iter().map(|set| set.iter().copied().filter(is_met).collect::<Vec<_>>()));
                    if all.len() + narrowed.len() > MOST_LETTERS {
                        return Err(Refused::Combinations);
                    }
                }
                sets = narrowed;
            }
            all.extend(sets.into_iter().filter(|set| !set.is_empty()));
        }
        Ok(all)
    }

    /// For some values of the variables, one value can equal any of them and at most one constant.
    fn meetable_somehow(&self, place: Place) -> Vec<Vec<Atom>> {
        let (variables, constants): (Vec<_>, Vec<_>) =
            self.wanted_at(place).into_iter().partition(|wanted| wanted.generic_of().is_some());
        let mut sets: Vec<_> = constants.into_iter().map(|constant| vec![constant]).chain([Vec::new()]).collect();
        // Past this many there are too many letters anyway.
        for variable in variables.into_iter().take(MOST_LETTERS.ilog2() as usize + 1) {
            sets.extend(sets.clone().into_iter().map(|set| [set, vec![variable]].concat()));
        }
        sets
    }
}

#[derive(Clone, Debug, Default)]
pub struct Letters {
    sets: IndexSet<Vec<PatternId>, foldhash::fast::RandomState>,
    /// By pattern, the letter that has only it.
    single: Vec<Letter>,
    pub startup: Option<Letter>,
    pub shutdown: Option<Letter>,
}

impl Letters {
    /// The letters of slices that each have one value for the variables that are fixed. The others match anything.
    pub fn new<'a>(
        matchers: impl Iterator<Item = &'a Matcher>,
        is_fixed: impl Fn(VariableId) -> bool,
    ) -> Result<Self, Refused> {
        let demands = Demands::new(matchers, is_fixed);
        let sets = demands.matchable(|place| demands.meetable_somehow(place))?.into_iter().collect();
        let mut letters = Self { sets, ..Self::default() };
        let patterns = demands.patterns.values().flatten().map(|pattern| pattern.0 + 1).max().unwrap_or(0);
        letters.single = (0..patterns).map(|pattern| letters.find(&[PatternId(pattern)]).unwrap_or_default()).collect();
        [letters.startup, letters.shutdown] =
            [EventId::STARTUP, EventId::SHUTDOWN].map(|event| letters.find(demands.patterns.get(&event)?));
        Ok(letters)
    }

    /// Adds the letter of an event that matches none of the patterns.
    pub fn with_blank(mut self) -> Self {
        self.sets.insert(Vec::new());
        self
    }

    pub fn len(&self) -> usize {
        self.sets.len()
    }

    pub fn all(&self) -> impl Iterator<Item = Letter> + use<> {
        (0..self.len()).map(Letter)
    }

    pub fn is_lifecycle(&self, letter: Letter) -> bool {
        Some(letter) == self.startup || Some(letter) == self.shutdown
    }

    /// Those of some letters that can come in the middle of a slice.
    pub fn continuing(&self, expected: &[Letter]) -> Vec<Letter> {
        expected.iter().copied().filter(|&letter| !self.is_lifecycle(letter)).collect()
    }

    #[inline]
    pub fn patterns(&self, letter: Letter) -> &[PatternId] {
        &self.sets[letter.0]
    }

    pub(super) fn find(&self, patterns: &[PatternId]) -> Option<Letter> {
        self.sets.get_index_of(patterns).map(Letter)
    }

    /// The letter of the patterns that an event has matched, in their order.
    #[inline]
    pub fn of(&self, patterns: &[PatternId]) -> Letter {
        match patterns {
            [only] => self.single.get(only.0).copied(),
            _ => self.find(patterns),
        }
        .unwrap_or_default()
    }

    /// Enough topics that each of these letters has a pattern of one.
    pub fn topics(&self, letters: impl Iterator<Item = Letter>) -> Topics {
        self.topics_avoiding(letters, |_| false)
    }

    /// As [`Self::topics`], with those of some patterns only for a letter that has no other.
    pub fn topics_avoiding(
        &self,
        letters: impl Iterator<Item = Letter>,
        avoids: impl Fn(&PatternId) -> bool,
    ) -> Topics {
        let mut sets: Vec<_> = letters.map(|letter| self.patterns(letter)).collect();
        sets.sort_by_key(|set| set.len());
        sets.into_iter().fold(0, |topics, set| {
            let has_other = !set.iter().all(&avoids);
            let chosen = set.iter().filter(|pattern| !(has_other && avoids(pattern)));
            let own = chosen.fold(0, |own, &pattern| own | topic(pattern));
            if own & topics == 0 { topics | own } else { topics }
        })
    }
}
