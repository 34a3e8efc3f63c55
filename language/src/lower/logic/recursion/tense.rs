//! Whether each recursion is about the past or the future, and whether each of its cycles takes a step that way.

use super::cycles::in_cycles;
use super::{Instance, Use};
use crate::formula::{Tense, Term};
use crate::limits;
use crate::lower::logic::{Expander, Lowered, every};
use crate::property::RecursionId;
use crate::syntax::Temporal;

/// The kinds of operator that are around a place.
#[derive(Clone, Copy, Default)]
pub(in crate::lower::logic) struct Passage {
    pub looks_back: bool,
    looks_ahead: bool,
    /// Whether one of them always moves to another event.
    steps: bool,
    counts: bool,
}

impl Passage {
    const NONE: Self = Self { looks_back: false, looks_ahead: false, steps: false, counts: false };
    pub const AHEAD: Self = Self { looks_ahead: true, ..Self::NONE };
    pub const COUNT: Self = Self { counts: true, ..Self::NONE };

    pub fn of(operator: Temporal) -> Self {
        use Temporal::{Historically, Next, Once, Previous, Since, SinceEarlier, WeakNext};
        let looks_back = matches!(operator, Previous | Once | Historically | Since | SinceEarlier);
        Self {
            looks_back,
            looks_ahead: !looks_back,
            steps: matches!(operator, Previous | Next | WeakNext),
            counts: false,
        }
    }
}

impl Expander<'_, '_> {
    /// Lowers the operands of an operator.
    pub(in crate::lower::logic) fn through<T>(&mut self, operator: Passage, lower: impl FnOnce(&mut Self) -> T) -> T {
        if let Some(id) = self.within.recursion.filter(|_| operator.looks_ahead) {
            self.draft.instances[id.0].tense = Tense::Future;
        }
        let outer = self.within.passage;
        self.within.passage = Passage {
            looks_back: outer.looks_back || operator.looks_back,
            looks_ahead: outer.looks_ahead || operator.looks_ahead,
            steps: outer.steps || operator.steps,
            counts: outer.counts || operator.counts,
        };
        let lowered = lower(self);
        self.within.passage = outer;
        lowered
    }

    /// Whether what is being lowered can be asked at another event than the first of its slice.
    pub(in crate::lower::logic) fn may_be_after_first_event(&self) -> bool {
        self.within.passage.looks_back || self.within.passage.looks_ahead || self.within.recursion.is_some()
    }

    /// A test of whether a use of one recursion by another is part of a cycle.
    pub(in crate::lower::logic) fn cycles_of_uses(&self) -> impl Fn(RecursionId, RecursionId) -> bool + use<> {
        in_cycles(self.draft.uses.iter().filter_map(|it| Some((it.caller?, it.callee))).collect())
    }

    /// Settles the tenses, and refuses what has none.
    pub(in crate::lower::logic) fn check_recursions(&mut self) -> Lowered<()> {
        let is_in_cycle = self.cycles_of_uses();
        let (instances, uses) = (&mut self.draft.instances, &self.draft.uses);
        let edge = |it: &Use| Some((it.caller?, it.callee));
        let is_future = |instances: &[Instance], id: RecursionId| instances[id.0].tense == Tense::Future;
        while let Some((caller, _)) =
            uses.iter().filter_map(edge).find(|&(from, to)| is_future(instances, to) && !is_future(instances, from))
        {
            instances[caller.0].tense = Tense::Future;
        }
        let is_stuck = in_cycles(uses.iter().filter(|it| !it.passage.steps).filter_map(edge).collect());
        let of_uses = uses.iter().filter_map(|it| {
            let Instance { def, tense, .. } = &instances[it.callee.0];
            let (name, cycle) = (&def.name.text, edge(it).filter(|&(from, to)| is_in_cycle(from, to)));
            let is_computed = |term: &Term| !matches!(term, Term::Variable(_) | Term::Literal(_));
            let (message, help) = match (cycle, tense) {
                (Some((from, to)), _) if !it.passage.steps && is_stuck(from, to) => (
                    format!("`{name}` is defined in terms of itself at the same event"),
                    "in a formula it may use itself only under `previous` (`@` in a rule), `next` or `weak_next`",
                ),
                (Some(_), _) if it.passage.counts => {
                    (format!("`{name}` uses itself inside a `count`"), "count its values where it is used")
                }
                (Some(_), Tense::Future) if it.passage.looks_back => (
                    format!("`{name}` uses itself under a past operator, but also looks ahead"),
                    "a `def` that uses itself under `previous` can be only about the past",
                ),
                (_, Tense::Past) if it.arguments.iter().any(is_computed) => (
                    format!("`{name}` is about the past, so it takes no computed value"),
                    "pass a variable that an event pattern has given a value, and compare that",
                ),
                _ => return None,
            };
            Some(it.place.error(message).related(def.name.span, "declared here").help(help))
        });
        let too_wide = instances.iter().zip(&self.draft.recursions).filter(|(instance, recursion)| {
            instance.tense == Tense::Past && recursion.parameters.len() > limits::PAST_VARIABLES
        });
        let limit = limits::PAST_VARIABLES;
        let too_wide = too_wide.map(|(instance, _)| {
            instance.place.error(format!("a past operator may use at most {limit} variables that are bound outside it"))
        });
        let faults = Vec::from_iter(of_uses.chain(too_wide));
        every(faults.into_iter().map(|fault| self.fail::<()>(fault))).map(drop)
    }
}
