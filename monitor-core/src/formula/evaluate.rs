//! The truth of a formula that does not look ahead, and the value of an expression.
//!
//! A quantifier tries its variable's generic value, and then each value that this has shown to be special. So its cost
//! follows the values that matter at this event, not all that were ever seen.

use std::cmp::Ordering;

use language::formula::Comparison;
use language::property::{PatternId, VariableId};
use smallvec::SmallVec;

use super::forcing::{Forced, NOTHING, Way};
use super::history::History;
use super::memory::Memories;
use super::nodes::{Expression, Node, NodeId};
use super::plans::Plans;
use super::pool::Sleep;
use super::program::{Program, Variables, bit, members};
use super::residual::Residual;
use crate::atom::{Atom, Number};
use crate::body::{Moment, Turn, World};
use crate::scope::Scope;

pub struct Evaluator<'a> {
    pub program: &'a Program,
    pub world: &'a mut World,
    pub scope: &'a mut Scope,
    pub moment: Moment<'a>,
    pub known: &'a [Option<bool>],
    pub forced: &'a Forced,
    pub plans: &'a Plans,
    pub memories: &'a mut Memories,
    pub history: &'a History,
    /// The place in the history of an event that is being looked at again.
    pub replaying: Option<usize>,
    /// Set while finding out what an obligation waits for. No pattern matches then.
    pub sleep: Option<Sleep>,
    /// The outer variables that have been given one value to try.
    pub pinned: Variables,
    /// Counts the times that a generic value was ordered or computed with. The result is a guess, which a guard
    /// beside it will make moot; so it must not keep that guard from being asked.
    pub guesses: u32,
    pub has_read_unbound: bool,
    /// Whether the memories have this event already.
    pub is_committed: bool,
}

impl<'a> Evaluator<'a> {
    /// One for formulas that have no past operators.
    #[inline]
    pub fn new(program: &'a Program, turn: &'a mut Turn<'_>) -> Self {
        static NO_PLANS: Plans = Plans::NONE;
        static NO_HISTORY: History = History::EMPTY;
        Self {
            program,
            world: turn.world,
            scope: turn.scope,
            moment: *turn.moment,
            known: program.known_at(turn.moment.event),
            forced: &NOTHING,
            plans: &NO_PLANS,
            memories: &mut [],
            history: &NO_HISTORY,
            replaying: None,
            sleep: None,
            pinned: 0,
            guesses: 0,
            has_read_unbound: false,
            is_committed: false,
        }
    }

    #[inline]
    pub fn holds(&mut self, id: NodeId) -> bool {
        self.known[id.0].unwrap_or_else(|| self.follow(id))
    }

    fn follow(&mut self, id: NodeId) -> bool {
        let Some((way, is_negated)) = self.forced.way(id) else { return self.work_out(id) };
        let truth = match *way {
            Way::Usual(id) => self.work_out(id),
            Way::Match(pattern) => self.matches(pattern),
            Way::Recall(id) => self.recall(id),
            Way::Bind(variable, position, body) => {
                if self.pinned & bit(variable) == 0 {
                    self.scope.set(variable, self.moment.arguments[usize::from(position)]);
                }
                self.holds(body)
            }
        };
        truth != *is_negated
    }

    #[inline(never)]
    fn work_out(&mut self, id: NodeId) -> bool {
        match self.program.nodes[id.0] {
            Node::Constant(truth) => truth,
            Node::Event(pattern) => self.matches(pattern),
            Node::Compare(comparison, ref sides) => self.compare(comparison, sides),
            Node::Not(inner) => !self.holds(inner),
            Node::Junction(all, ref operands) if self.program.facts[id.0].choices == 0 => self.all_hold(all, operands),
            Node::Junction(all, ref operands) => self.narrowest_first(id, all, operands),
            Node::Forall(variable, body) if self.pinned & bit(variable) != 0 => self.holds(body),
            Node::Forall(variable, body) => self.for_all(variable, body),
            ref past @ (Node::Previous { .. } | Node::Since { .. })
                if past.is_replayed() || self.replaying.is_some() =>
            {
                self.replay(id) == Residual::Known(true)
            }
            Node::Previous { .. } | Node::Recall(..) => self.recall(id),
            Node::Since { .. } if self.is_committed => self.recall(id),
            Node::Since { bounds, left, right, is_strict, .. } => {
                bounds.from == 0 && !is_strict && self.holds(right) || self.holds(left) && self.recall(id)
            }
            // Only on an empty slice.
            Node::Recur(id, ref arguments) => self.inside(id, arguments, Self::holds).is_some_and(|(truth, _)| truth),
            Node::Next(_) | Node::Until(..) | Node::AfterMatch(..) => unreachable!("these are progressed"),
        }
    }

    #[inline]
    fn all_hold(&mut self, all: bool, operands: &[NodeId]) -> bool {
        self.all_or_any(all, operands, |this, &operand| this.holds(operand))
    }

    /// The first table that is asked about a generic value names the values to try, so it had best name few.
    fn narrowest_first(&mut self, id: NodeId, all: bool, operands: &[NodeId]) -> bool {
        let facts = &self.program.facts;
        let open = self.open_among(facts[id.0].free);
        if open == 0 {
            return self.all_hold(all, operands);
        }
        let mut operands = SmallVec::<[NodeId; 8]>::from_slice(operands);
        let first = operands.len() - facts[id.0].choices as usize;
        operands[first..].sort_by_key(|operand| breadth(facts[operand.0].free, open));
        self.all_hold(all, &operands)
    }

    /// Those of some variables whose value is generic.
    #[inline]
    pub fn open_among(&self, variables: Variables) -> Variables {
        members(variables).filter(|&variable| self.scope.get(variable).generic_of().is_some()).map(bit).sum()
    }

    #[inline]
    fn all_or_any<T>(&mut self, all: bool, items: &[T], mut test: impl FnMut(&mut Self, &T) -> bool) -> bool {
        let (guesses, mut result) = (self.guesses, all);
        for item in items {
            let before = self.guesses;
            if test(self, item) != all {
                if self.guesses == before {
                    self.guesses = guesses;
                    return !all;
                }
                result = !all;
            }
        }
        result
    }

    /// If it is false, the variable is left with a value that shows so.
    fn for_all(&mut self, variable: VariableId, body: NodeId) -> bool {
        let (guesses, last) = (self.guesses, self.scope.get(variable));
        // What made it false last time often does again.
        if self.scope.refuting & bit(variable) != 0 && last.generic_of().is_none() && last != Atom::UNBOUND {
            if !self.holds(body) && self.guesses == guesses {
                return false;
            }
            self.guesses = guesses;
        }
        self.scope.refuting &= !bit(variable);
        let (for_others, special) = self.try_generic(variable, |this| this.holds(body));
        if !for_others && self.guesses == guesses {
            return false;
        }
        let for_special = self.all_or_any(true, &special, |this, &value| {
            this.scope.set(variable, value);
            this.holds(body)
        });
        self.scope.refuting |= if for_special { 0 } else { bit(variable) };
        for_others && for_special
    }

    /// Works with a variable's generic value. Also returns the values for which the result could differ.
    #[inline]
    pub fn try_generic<T>(
        &mut self,
        variable: VariableId,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, SmallVec<[Atom; 4]>) {
        let (start, mut special) = (self.scope.splits.len(), SmallVec::new());
        self.scope.set(variable, Atom::generic(variable));
        let result = work(self);
        self.scope.take_splits(start, |own, value| (own == variable).then(|| special.push(value)).is_some());
        if special.len() > 1 {
            special.sort_unstable();
            special.dedup();
        }
        (result, special)
    }

    #[inline]
    pub fn matches(&mut self, pattern: PatternId) -> bool {
        let (matcher, arguments) = (&self.program.alphabet.matchers[pattern.0], self.moment.arguments);
        if let Some(sleep) = &mut self.sleep {
            sleep.wake_on(matcher, self.scope);
            return false;
        }
        if matcher.event != self.moment.event || !matcher.has_constants_of(arguments) {
            return false;
        }
        let mut outermost: Option<(VariableId, Atom)> = None;
        for &(position, variable) in &matcher.variables {
            let value = self.scope.get(variable);
            match value.generic_of() {
                Some(open) if outermost.is_none_or(|(known, _)| open < known) => {
                    outermost = Some((open, arguments[position]))
                }
                None if value != arguments[position] => return false,
                _ => {}
            }
        }
        self.scope.splits.extend(outermost);
        outermost.is_none()
    }

    fn compare(&mut self, comparison: Comparison, [left, right]: &[Expression; 2]) -> bool {
        let (Some(left), Some(right)) = (self.value(left), self.value(right)) else { return false };
        let mut order = || {
            let (left, right) = (self.number(left), self.number(right));
            left?.compare(right?)
        };
        match comparison {
            Comparison::Less => order().is_some_and(Ordering::is_lt),
            Comparison::LessOrEqual => order().is_some_and(Ordering::is_le),
            Comparison::Equal => self.scope.equal(left, right),
            Comparison::NotEqual => !self.scope.equal(left, right),
        }
    }

    #[inline(always)]
    pub fn number(&mut self, value: Atom) -> Option<Number> {
        self.guesses += u32::from(value.generic_of().is_some());
        self.world.atoms.number(value)
    }

    /// `None` if it has none.
    pub fn value(&mut self, expression: &Expression) -> Option<Atom> {
        let number = match *expression {
            Expression::Constant(value) => return Some(value),
            Expression::Variable(variable) => {
                let value = self.scope.get(variable);
                self.has_read_unbound |= value == Atom::UNBOUND;
                return (value != Atom::UNBOUND).then_some(value);
            }
            Expression::Truth(node) => return Some(Atom::truth(self.holds(node))),
            Expression::Arithmetic(operation, ref sides) => {
                let (left, right) = (self.operand(&sides[0]), self.operand(&sides[1]));
                left?.apply(operation, right?)?
            }
            Expression::Count(variable, body) => self.count(variable, body),
            Expression::Call(function, ref arguments) => return self.call(function, arguments),
        };
        Some(self.world.atoms.of_number(number))
    }

    #[inline(always)]
    fn operand(&mut self, expression: &Expression) -> Option<Number> {
        let value = self.value(expression)?;
        self.number(value)
    }

    fn count(&mut self, variable: VariableId, body: NodeId) -> Number {
        let (for_others, special) = self.try_generic(variable, |this| this.holds(body));
        let mut count = 0;
        for (index, &value) in special.iter().enumerate() {
            // An outer variable's generic value may be any of the others.
            let is_repeat =
                value.generic_of().is_some() && special[..index].iter().any(|&other| self.scope.equal(value, other));
            self.scope.set(variable, value);
            count += i128::from(!is_repeat && self.holds(body));
        }
        if for_others { Number::Float(f64::INFINITY) } else { Number::Integer(count) }
    }

    fn call(&mut self, function: usize, arguments: &[Expression]) -> Option<Atom> {
        let values: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
        self.guesses += u32::from(values.iter().flatten().any(|value| value.generic_of().is_some()));
        let literals = values.into_iter().map(|value| self.world.atoms.literal(value?)).collect::<Option<Vec<_>>>()?;
        let result = self.world.functions.get(function)?(&literals);
        Some(self.world.atoms.of_literal(&result))
    }
}

/// Ranks a table by how many rows it may have for what is known of its variables.
#[inline]
pub fn breadth(variables: Variables, open: Variables) -> (bool, u32) {
    (variables != 0 && variables & !open == 0, (variables & open).count_ones())
}
