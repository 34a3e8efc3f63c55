//! A grammar's chart, laid out for stepping.

use language::grammar::Grammar;
use language::property::{PatternId, VariableId};
use smallvec::SmallVec;

use super::Past;
use super::locals::Variables;
use super::network::{Chart, Input};
use super::recursion::Rules;
use crate::Refused;
use crate::alphabet::{Alphabet, Letter, Letters, topic};
use crate::refusal::Budget;
use crate::table::Topics;

pub struct Program {
    pub chart: Chart,
    /// One for each state of the chart. A slice starts at the first.
    pub points: Vec<Point>,
    pub calls: Vec<Callee>,
    /// By pattern, the positions of its local variables.
    pub places: Vec<Vec<(usize, VariableId)>>,
    pub letters: Letters,
    /// By letter, those of all its patterns.
    pub topics: Vec<Topics>,
}

pub struct Point {
    pub accepts: bool,
    pub is_last: bool,
    /// Whether nothing is open here, so that the next event opens something.
    pub is_at_rest: bool,
    /// Whether a `never` loses no later match without a frame that is here, at the bottom of its stack.
    pub is_needless: bool,
    /// The events that can come next before it returns, and those that do more than leave it where it is.
    pub firsts: Topics,
    pub reactions: Topics,
    pub live: Variables,
    /// By letter.
    pub shifts: Vec<SmallVec<[Shift; 1]>>,
    pub descents: Vec<Descent>,
}

/// A move that takes an event.
#[derive(Clone, Copy, PartialEq)]
pub struct Shift {
    pub fresh: Variables,
    pub binding: Option<PatternId>,
    pub target: u32,
}

/// A move that takes a match of a rule.
pub struct Descent {
    pub fresh: Variables,
    pub call: u32,
    pub target: u32,
}

pub struct Callee {
    /// An index into the grammar's rules, or beyond them for the prefixes of one.
    pub rule: usize,
    pub start: u32,
    /// A rule can begin only with those of a lower one.
    pub rank: u32,
    /// Each variable of the caller, with what the rule calls it.
    pub passed: Vec<(VariableId, VariableId)>,
}

impl Program {
    pub fn new(
        grammar: &Grammar,
        (alphabet, letters, expected): (&Alphabet, &Letters, &[Letter]),
        past: Past,
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let rules = Rules::new(grammar, (alphabet, letters, expected), budget)?;
        let (chart, order) =
            (rules.joined(past, letters, expected, budget)?, Vec::from_iter(rules.ranks.keys().copied()));
        let calls = Vec::from_iter(rules.calls.iter().map(|&(rule, ref arguments)| Callee {
            rule,
            start: chart.starts[1 + order.partition_point(|&other| other < rule)] as u32,
            rank: rules.ranks[&rule] as u32,
            passed: arguments.iter().copied().zip(rules.parameters(rule).iter().copied()).collect(),
        }));
        let of_letter = |letter| letters.patterns(letter).iter().fold(0, |topics, &pattern| topics | topic(pattern));
        let topics = Vec::from_iter(letters.all().map(of_letter));
        let firsts = chart.gather(budget, |symbol, _, firsts| match symbol.input {
            Input::Letter(letter) => topics[letter.0],
            Input::Binding(pattern) => topic(pattern),
            Input::Call(call) => firsts[calls[call].start as usize],
        })?;
        let (live, mut points) = (rules.live(&chart, budget)?, Vec::new());
        for (index, state) in chart.states.iter().enumerate() {
            budget.spend(letters.len())?;
            let (mut shifts, mut descents) = (vec![SmallVec::<[Shift; 1]>::new(); letters.len()], Vec::new());
            for &(symbol, target) in &state.moves {
                let shift = Shift { fresh: symbol.fresh, binding: None, target: target as u32 };
                match symbol.input {
                    Input::Letter(letter) => shifts[letter.0].push(shift),
                    Input::Binding(pattern) => {
                        let having = letters.all().filter(|&letter| letters.patterns(letter).contains(&pattern));
                        having.for_each(|letter| shifts[letter.0].push(Shift { binding: Some(pattern), ..shift }));
                    }
                    Input::Call(call) => {
                        descents.push(Descent { fresh: shift.fresh, call: call as u32, target: shift.target })
                    }
                }
            }
            let staying = [Shift { fresh: 0, binding: None, target: index as u32 }];
            let moving = letters.continuing(expected).into_iter().filter(|letter| shifts[letter.0][..] != staying);
            let called = descents.iter().map(|descent| firsts[calls[descent.call as usize].start as usize]);
            // Some frame of a `never` can always do all that its first state can.
            let mut is_within = |state, other| chart.is_within(state, [other].into_iter(), budget);
            let is_needless = !grammar.is_wanted && (state.is_last() || is_within(index, 0)? && !is_within(0, index)?);
            points.push(Point {
                is_needless,
                accepts: state.accepts,
                is_last: state.is_last(),
                is_at_rest: state.accepts || chart.starts.contains(&index),
                firsts: firsts[index],
                reactions: called.fold(letters.topics(moving), |all, own| all | own),
                live: live[index],
                shifts,
                descents,
            });
        }
        let places = alphabet.matchers.iter().map(|matcher| {
            let is_local = |&(_, variable): &(usize, VariableId)| Variables::from(matcher.mask) >> variable.0 & 1 == 0;
            matcher.variables.iter().copied().filter(is_local).collect()
        });
        Ok(Self { chart, points, calls, places: places.collect(), letters: letters.clone(), topics })
    }

    #[inline]
    pub fn point(&self, state: u32) -> &Point {
        &self.points[state as usize]
    }
}
