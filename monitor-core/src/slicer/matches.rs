//! The patterns that an event matches, and the partial bindings that they give.

use language::property::PatternId;
use smallvec::SmallVec;

use super::Plan;
use crate::alphabet::{Letter, Matcher, topic};
use crate::body::{Body, Moment};
use crate::table::{EVERYTHING, Key, Seed};

pub struct Matches {
    /// One for each distinct binding; the rest are spare.
    seeds: Vec<Seed>,
    distinct: usize,
    /// If there is just one binding, the letter of all its slices and a pattern of that.
    pub for_all: Option<(Letter, PatternId)>,
    /// Otherwise each pattern with its seed.
    patterns: Vec<(PatternId, usize)>,
}

impl Default for Matches {
    fn default() -> Self {
        Self { seeds: vec![Seed::default()], distinct: 0, for_all: None, patterns: Vec::new() }
    }
}

impl Matches {
    #[inline]
    pub fn seeds(&self) -> &[Seed] {
        &self.seeds[..self.distinct]
    }

    pub fn clear(&mut self) {
        (self.distinct, self.for_all) = (0, None);
        self.patterns.clear();
    }

    /// Returns whether the event is in the alphabet.
    #[inline(always)]
    pub fn find<B: Body>(&mut self, plan: &Plan<B>, moment: &Moment<'_>) -> bool {
        match plan.alphabet.of_event(moment.event) {
            [only] if plan.layout.pairs.is_empty() => {
                let seed = &mut self.seeds[0];
                only.bind(moment.arguments, &mut seed.key);
                (seed.topics, self.distinct) = (topic(only.id), 1);
                self.for_all = Some((plan.letters.of(&[only.id]), only.id));
                only.admits(moment.arguments)
            }
            // There is one slice, and it has no use for letters.
            matchers @ [_, ..] if plan.layout.variables.is_empty() && plan.letters.all().next().is_none() => {
                let first = matchers.iter().find(|matcher| matcher.admits(moment.arguments));
                (self.seeds[0].topics, self.distinct) = (EVERYTHING, 1);
                self.for_all = first.map(|first| (Letter::default(), first.id));
                first.is_some()
            }
            matchers => self.find_among(matchers, plan, moment),
        }
    }

    #[inline(never)]
    fn find_among<B: Body>(&mut self, matchers: &[Matcher], plan: &Plan<B>, moment: &Moment<'_>) -> bool {
        self.clear();
        for matcher in matchers.iter().filter(|matcher| matcher.admits(moment.arguments)) {
            self.seeds.resize_with(self.seeds.len().max(self.distinct + 1), Seed::default);
            let (earlier, [own, ..]) = self.seeds.split_at_mut(self.distinct) else { unreachable!("one is spare") };
            own.key.keep(0);
            matcher.bind(moment.arguments, &mut own.key);
            plan.layout.complete(&mut own.key);
            let seed =
                earlier.iter().position(|other| other.key.mask() == own.key.mask() && other.key.extends(&own.key));
            own.topics = 0;
            self.patterns.push((matcher.id, seed.unwrap_or(self.distinct)));
            self.seeds[seed.unwrap_or(self.distinct)].topics |= topic(matcher.id);
            self.distinct += usize::from(seed.is_none());
        }
        if self.distinct == 1 {
            self.for_all = self.letter_of(&self.seeds[0].key, plan);
        }
        self.distinct > 0
    }

    /// What the event is to one slice, and a pattern of that.
    pub fn letter_of<B: Body>(&self, key: &Key, plan: &Plan<B>) -> Option<(Letter, PatternId)> {
        self.for_all.or_else(|| {
            let own = self.patterns.iter().filter(|&&(_, seed)| key.extends(&self.seeds[seed].key));
            let own: SmallVec<[_; 4]> = own.map(|&(pattern, _)| pattern).collect();
            Some((plan.letters.of(&own), *own.first()?))
        })
    }
}
