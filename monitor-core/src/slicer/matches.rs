//! The patterns that an event matches, and the partial bindings that they give.

use language::property::PatternId;
use smallvec::SmallVec;

use super::Plan;
use crate::alphabet::topic;
use crate::body::{Body, Moment};
use crate::table::Seed;

#[derive(Clone, Default)]
pub struct Matches {
    /// One for each distinct binding that they give; the rest are spare.
    pub seeds: Vec<Seed>,
    pub distinct: usize,
    pub patterns: SmallVec<[PatternId; 4]>,
    /// For each pattern, its seed.
    pub seed_of: SmallVec<[usize; 4]>,
}

impl Matches {
    #[inline]
    pub fn clear(&mut self) {
        self.distinct = 0;
        self.patterns.clear();
        self.seed_of.clear();
    }

    /// Returns whether the event is in the alphabet.
    #[inline]
    pub fn find<B: Body>(&mut self, plan: &Plan<B>, moment: &Moment<'_>) -> bool {
        self.clear();
        for matcher in plan.alphabet.of_event(moment.event) {
            if self.distinct == self.seeds.len() {
                self.seeds.push(Seed::default());
            }
            let (earlier, [own, ..]) = self.seeds.split_at_mut(self.distinct) else {
                unreachable!("there is a spare seed")
            };
            own.key.keep(0);
            if matcher.binds(moment.arguments, &mut own.key) && plan.layout.complete(&mut own.key) {
                let seed = earlier.iter().position(|other| other.key == own.key).unwrap_or_else(|| {
                    own.topics = 0;
                    self.distinct += 1;
                    earlier.len()
                });
                self.seeds[seed].topics |= topic(matcher.id);
                self.patterns.push(matcher.id);
                self.seed_of.push(seed);
            }
        }
        self.distinct > 0
    }
}
