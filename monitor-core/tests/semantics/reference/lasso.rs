//! Formulas with no quantifier, comparison or time bound on infinite slices that end in a loop.

use std::collections::BTreeSet;

use language::formula::Formula;

use super::event::Event;
use super::pattern::{Matcher, Rest};

/// Whether the formula holds at the first event of `stem` followed by `cycle` for ever.
pub fn holds(formula: &Formula, stem: &[&Event], cycle: &[&Event], matcher: &Matcher<'_>) -> bool {
    // Each past operator can tell one more round of the loop from the next. Later rounds are all alike.
    let events = [stem, &cycle.repeat(past_depth(formula) + 1)].concat();
    Lasso { again: events.len() - cycle.len(), events, matcher }.truths(formula)[0]
}

fn past_depth(formula: &Formula) -> usize {
    use Formula::{Historically, Once, Previous, Since};
    let is_past = matches!(formula, Previous(_) | Once(..) | Historically(..) | Since(..));
    formula.operands().into_iter().map(past_depth).max().unwrap_or(0) + usize::from(is_past)
}

struct Lasso<'a> {
    events: Vec<&'a Event>,
    /// The position that follows the last.
    again: usize,
    matcher: &'a Matcher<'a>,
}

impl Lasso<'_> {
    fn next(&self, here: usize) -> usize {
        if here + 1 == self.events.len() { self.again } else { here + 1 }
    }

    /// The formula's truth at each position.
    fn truths(&self, formula: &Formula) -> Vec<bool> {
        let operands: Vec<_> = formula.operands().into_iter().map(|operand| self.truths(operand)).collect();
        let (first, second) = (|there: usize| operands[0][there], |there: usize| operands[1][there]);
        let at = |here: usize| {
            let mut onwards =
                std::iter::successors(Some(here), |&there| Some(self.next(there))).take(self.events.len());
            let decides = |there: &usize| second(*there) || !first(*there);
            match formula {
                Formula::Constant(truth) => *truth,
                Formula::Event(pattern) => {
                    self.events[here].matches(&self.matcher.alphabet[pattern.0], self.matcher.values)
                }
                Formula::Not(_) => !first(here),
                Formula::And(_) => operands.iter().all(|operand| operand[here]),
                Formula::Or(_) => operands.iter().any(|operand| operand[here]),
                Formula::Next(_) | Formula::WeakNext(_) => first(self.next(here)),
                Formula::Always(..) => onwards.all(first),
                Formula::Eventually(..) => onwards.any(first),
                Formula::Until(..) => onwards.find(decides).is_some_and(second),
                Formula::Unless(..) => onwards.find(decides).is_none_or(second),
                Formula::Previous(_) => here > 0 && first(here - 1),
                Formula::Historically(..) => (0..=here).all(first),
                Formula::Once(..) => (0..=here).any(first),
                Formula::Since(..) => (0..=here).rfind(decides).is_some_and(second),
                Formula::AfterMatch(regex, _) => self.ends_of_matches(regex.into(), here).into_iter().all(first),
                Formula::SinceEarlier(..) => here > 0 && first(here) && (0..here).rfind(decides).is_some_and(second),
                Formula::Compare(..) | Formula::Forall(..) | Formula::Exists(..) | Formula::Recursive(..) => {
                    unreachable!("it is propositional")
                }
            }
        };
        (0..self.events.len()).map(at).collect()
    }

    /// The positions just after the matches that start here.
    fn ends_of_matches(&self, mut rest: Rest, mut here: usize) -> Vec<usize> {
        let mut seen = BTreeSet::new();
        while seen.insert((here, rest.clone())) {
            (rest, here) = (self.matcher.after(&rest, self.events[here]), self.next(here));
        }
        seen.into_iter().filter(|(_, rest)| self.matcher.is_matched(rest)).map(|(there, _)| there).collect()
    }
}
