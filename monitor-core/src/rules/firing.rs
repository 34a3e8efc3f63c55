//! Finds every way in which the rules fire at an event, and only then changes the facts.

use std::ops::Range;

use smallvec::SmallVec;

use super::facts::{Facts, Row, Source};
use super::plan::{Lookup, Plan, Planned, Step};
use super::terms;
use crate::atom::Atom;
use crate::derivation::Emitted;
use crate::formula::{Evaluator, Expression};
use crate::shedding::claim;

/// About what a fact takes while it waits to be added, and then in its store.
const ADDED_BYTES: usize = 192;

/// A fact, by its kind and row.
pub type Place = (usize, Row);

/// What an event does. It is kept between events for its room.
#[derive(Default)]
pub struct Effects {
    removed: Vec<Place>,
    /// Each with its kind, its place in `values`, and the rule and action that add it.
    added: Vec<(usize, Range<usize>, u32, u16)>,
    values: Vec<Atom>,
    /// The facts that the present way has found.
    used: Vec<Place>,
    pub faults: Vec<Fault>,
}

/// A firing that fails.
pub struct Fault {
    pub rule: usize,
    /// Whether an action has no value, as opposed to the rule leading to `error`.
    pub is_undefined: bool,
    /// By variable.
    pub values: Vec<Atom>,
    pub used: Vec<Place>,
}

struct Firing<'a, 'e> {
    property: usize,
    number: usize,
    rule: &'a Planned,
    facts: &'a [Facts],
    evaluator: &'a mut Evaluator<'e>,
    effects: &'a mut Effects,
}

impl Effects {
    /// `property` is the index of the one whose plan it is.
    #[inline]
    pub fn gather(&mut self, (property, plan): (usize, &Plan), facts: &[Facts], evaluator: &mut Evaluator<'_>) {
        let moment = evaluator.moment;
        for &number in plan.of_event(moment.event) {
            let rule = &plan.rules[number];
            if rule.matcher.admits(moment.arguments) {
                terms::bind(&rule.matcher, moment.arguments, evaluator.scope);
                if let Some(time) = rule.time {
                    evaluator.scope.set(time, evaluator.world.atoms.of_number(moment.time.seconds()));
                }
                Firing { property, number, rule, facts, evaluator, effects: self }.join(&rule.steps);
            }
        }
    }

    /// What is both removed and added is there afterwards.
    #[inline]
    pub fn apply(&mut self, facts: &mut [Facts], source: Source) {
        self.removed.drain(..).for_each(|(kind, row)| facts[kind].remove(row));
        for (kind, place, rule, action) in self.added.drain(..) {
            facts[kind].add(&self.values[place], Source { rule, action, ..source });
        }
        self.values.clear();
    }
}

impl<'a> Firing<'a, '_> {
    fn join(&mut self, steps: &[Step]) {
        let Some((step, rest)) = steps.split_first() else { return self.fire() };
        let lookup = match step {
            Step::Present(lookup) => lookup,
            Step::Test(condition) if self.evaluator.holds(*condition) => return self.join(rest),
            Step::Absent(lookup) if self.find(lookup).is_none_or(|mut rows| rows.next().is_none()) => {
                return self.join(rest);
            }
            Step::Test(_) | Step::Absent(_) => return,
        };
        let Some(rows) = self.find(lookup) else { return };
        for row in rows {
            let (values, scope) = (self.facts[lookup.fact].values(row), &mut *self.evaluator.scope);
            lookup.binds.iter().for_each(|&(column, variable)| scope.set(variable, values[column]));
            if lookup.repeats.iter().all(|&(column, variable)| scope.get(variable) == values[column]) {
                self.effects.used.push((lookup.fact, row));
                self.join(rest);
                self.effects.used.pop();
            }
            // Any other fact would give the rule the same values again.
            if lookup.binds.is_empty() {
                break;
            }
        }
    }

    /// `None` if an argument has no value.
    #[inline]
    fn find(&mut self, lookup: &Lookup) -> Option<impl Iterator<Item = Row> + use<'a>> {
        let mut key = SmallVec::<[Atom; 4]>::new();
        for expression in &lookup.key {
            key.push(value(self.evaluator, expression)?);
        }
        Some(self.facts[lookup.fact].find(lookup.index, &key))
    }

    fn fire(&mut self) {
        let (rule, mut is_defined) = (self.rule, true);
        for lookup in &rule.removes {
            match self.find(lookup) {
                Some(rows) => rows.for_each(|row| self.effects.removed.push((lookup.fact, row))),
                None => is_defined = false,
            }
        }
        for (action, (kind, arguments)) in rule.adds.iter().enumerate() {
            claim(ADDED_BYTES);
            let Effects { added, values, .. } = &mut *self.effects;
            let start = values.len();
            values.extend(arguments.iter().map_while(|expression| value(self.evaluator, expression)));
            match values.len() - start == arguments.len() {
                true => added.push((*kind, start..values.len(), self.number as u32, action as u16)),
                false => is_defined = false,
            }
        }
        is_defined &= Emitted::raise(&rule.emits, self.property, self.evaluator);
        if rule.is_error || !is_defined {
            self.fail(!is_defined);
        }
    }

    #[cold]
    fn fail(&mut self, is_undefined: bool) {
        claim(4 * size_of::<Fault>());
        let all = self.evaluator.scope.values().iter().enumerate();
        let values =
            all.map(|(id, &value)| if self.rule.bound >> id & 1 != 0 { value } else { Atom::UNBOUND }).collect();
        self.effects.faults.push(Fault { rule: self.number, is_undefined, values, used: self.effects.used.clone() });
    }
}

/// Most arguments are variables, which need no call.
#[inline(always)]
fn value(evaluator: &mut Evaluator<'_>, expression: &Expression) -> Option<Atom> {
    match *expression {
        Expression::Variable(variable) => Some(evaluator.scope.get(variable)),
        _ => evaluator.value(expression),
    }
}
