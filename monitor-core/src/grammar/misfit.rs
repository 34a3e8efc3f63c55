//! What a `match` was waiting for when it failed.

use foldhash::HashSet;
use language::property::PatternId;
use language::variables::bits;

use super::locals::Locals;
use super::program::Program;
use super::stack::{Frame, descend};
use crate::alphabet::Letter;
use crate::body::{Cause, Failure};

/// The event patterns that could have come next, one bit each. The last bit stands for all the rest of a large alphabet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expected {
    /// Those that would have bound their local variables, if they have any.
    pub open: u64,
    /// Those that wanted the values that the failure has.
    pub bound: u64,
}

impl Expected {
    pub const OTHERS: usize = u64::BITS as usize - 1;

    fn add(&mut self, pattern: PatternId, is_bound: bool) {
        *(if is_bound { &mut self.bound } else { &mut self.open }) |= 1 << pattern.0.min(Self::OTHERS);
    }
}

impl Program {
    /// Its witness and values are those of the innermost rule that cannot end yet.
    #[cold]
    pub fn misfit(&self, frames: &[Frame]) -> Failure {
        let (mut pending, mut innermost) = (Vec::new(), None);
        descend(frames, |frame| {
            let point = self.point(frame.state);
            pending.push((frame.state, frame.locals.clone()));
            innermost = innermost.or(Some(frame).filter(|_| !point.accepts));
            point.accepts
        });
        let values = innermost.or(frames.last()).map(|frame| frame.locals.clone()).unwrap_or_default();
        let (mut expected, mut letters, mut seen) = (Expected::default(), HashSet::default(), HashSet::default());
        while let Some((state, locals)) = pending.pop() {
            if !seen.insert((state, locals.clone())) {
                continue;
            }
            let point = self.point(state);
            for (letter, shifts) in self.letters.all().zip(&point.shifts) {
                for shift in shifts {
                    let Some(pattern) = shift.binding else {
                        letters.insert(letter);
                        continue;
                    };
                    let own = bits(self.places[pattern.0].iter().map(|&(_, variable)| variable));
                    expected.add(pattern, locals.only(own & !shift.fresh) == values.only(own));
                }
            }
            for descent in &point.descents {
                let (callee, locals, mut inner) =
                    (&self.calls[descent.call as usize], locals.only(!descent.fresh), Locals::default());
                let given = callee.passed.iter().filter_map(|&(own, its)| Some((its, locals.get(own)?)));
                given.for_each(|(parameter, value)| _ = inner.bind(parameter, value));
                pending.push((callee.start, inner));
            }
        }
        let has_part = |letter: Letter| {
            let is_part = |&other: &Letter| {
                self.letters.patterns(other).iter().all(|id| self.letters.patterns(letter).contains(id))
            };
            letters.iter().filter(|&&other| other != letter).any(is_part)
        };
        for &letter in letters.iter().filter(|&&letter| !has_part(letter) && Some(letter) != self.letters.startup) {
            self.letters.patterns(letter).iter().for_each(|&pattern| expected.add(pattern, false));
        }
        let since = innermost.map(|frame| frame.opened).filter(|mark| mark.is_set());
        Failure { cause: Cause::Misfit(expected), values: values.all().to_vec(), since }
    }
}
