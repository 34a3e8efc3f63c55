//! The verdicts of one slice at each moment, found by trying short continuations.

use std::collections::BTreeSet;

use language::formula::{Formula, Interval};
use language::grammar::Grammar;
use language::property::{Body, Property, Semantics};
use language::value::Literal;

use super::event::{Event, SHUTDOWN, Step, one_of_each_kind, words};
use super::formula::{Finite, Truth};
use super::grammar::Parser;
use super::machine::{Instance, Place};
use super::pattern::{Matcher, Rest};
use super::run::{Moment, Run};
use super::value::Values;
use super::{Timing, lasso};
use crate::trace::SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Holds,
    Fails,
    OutOfModel,
}

impl Fate {
    fn of(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Fails }
    }

    /// The fate that all outcomes agree on.
    fn common(mut outcomes: impl Iterator<Item = bool>) -> Option<Self> {
        let Some(first) = outcomes.next() else { return Some(Self::OutOfModel) };
        outcomes.all(|outcome| outcome == first).then(|| Self::of(first))
    }
}

pub struct History {
    pub settled: Option<(Fate, Moment)>,
    /// For each moment, whether it would hold if the trace ended there.
    pub leaning: Vec<bool>,
    /// The events that `never`, or an `always` whose operand does not look ahead, objects to.
    pub bad: Vec<Moment>,
}

pub struct Slice<'a> {
    pub property: &'a Property,
    pub run: &'a Run,
    pub binding: &'a Values,
    pub possible: &'a [Event],
    pub literals: &'a [Literal],
    /// If it has a machine: for each moment, where that is, and where it would be after `shutdown`.
    pub places: &'a [(Place, Place)],
    pub timing: Timing,
    /// How many continuations to try.
    pub horizon: usize,
}

type Outcomes<'slice, 'a> = Box<dyn Fn(&[Step<'a>]) -> Vec<bool> + 'slice>;

/// Where a monitor need not anticipate, more continuations would only make the check stricter.
const OPTIONAL_HORIZON: usize = 300;

impl<'a> Slice<'a> {
    pub fn history(&self) -> History {
        let end = self.run.end();
        let is_timed = self.property.is_timed();
        let is_never_proved = self.property.semantics == Semantics::Strong
            && matches!(self.property.body, Body::Assert(Formula::Always(Interval::ANY, _)));
        let (mut settled, mut leaning, mut bad) = (None, Vec::new(), Vec::new());
        for moment in 0..=end {
            let has_event = self.has_event(moment);
            let is_new = has_event || is_timed || moment == 0 || moment == end;
            // Other slices can change a `global var`, and so what `shutdown` would do.
            let may_lean_anew = is_new || !self.places.is_empty();
            leaning.push(if may_lean_anew && settled.is_none() { self.leans(moment) } else { leaning[moment - 1] });
            bad.extend((has_event && self.is_bad(moment) || moment == end && is_never_proved).then_some(moment));
            if is_new && settled.is_none() {
                let fate = if moment == end { self.final_fate(leaning[end]) } else { self.fate(moment) };
                settled = fate.map(|fate| (fate, moment));
            }
        }
        History { settled, leaning, bad }
    }

    fn has_event(&self, moment: Moment) -> bool {
        self.run.records[moment].event.is_in_slice(self.property, self.binding)
    }

    pub fn steps(&self, moment: Moment) -> Vec<Step<'a>> {
        let own =
            self.run.records[..=moment].iter().filter(|record| record.event.is_in_slice(self.property, self.binding));
        own.map(|record| Step { event: &record.event, time: record.time }).collect()
    }

    pub fn truth(&self, formula: &Formula, steps: &[Step<'_>], position: usize, now: i64, values: &Values) -> Truth {
        let (alphabet, possible, literals) = (&self.property.alphabet, self.possible, self.literals);
        let truth = Finite { alphabet, recursions: &self.property.recursions, possible, literals, steps, now }
            .at(formula, position, values);
        // A formula is about the first event, so its structure settles nothing before that.
        if steps.is_empty() { truth.clamp(Truth::PresumablyFalse, Truth::PresumablyTrue) } else { truth }
    }

    fn structural(&self, formula: &Formula, moment: Moment) -> Truth {
        self.truth(formula, &self.steps(moment), 0, self.run.records[moment].time, self.binding)
    }

    fn matcher(&self) -> Matcher<'a> {
        Matcher { alphabet: &self.property.alphabet, values: self.binding, possible: self.possible }
    }

    fn is_infinite(&self) -> bool {
        matches!(self.property.semantics, Semantics::Ltl3 | Semantics::RvLtl)
    }

    fn is_bad(&self, moment: Moment) -> bool {
        let steps = self.steps(moment);
        match &self.property.body {
            Body::Never(regex) => {
                let matcher = self.matcher();
                matcher
                    .is_matched(&matcher.after_all(&Rest::from(regex).as_suffix(), steps.iter().map(|step| step.event)))
            }
            Body::Grammar(grammar) if !grammar.is_wanted => {
                let (matcher, events) = (self.matcher(), steps.iter().map(|step| step.event).collect());
                Parser::new(grammar, &matcher, events).completions().contains(&steps.len())
            }
            _ if self.property.semantics == Semantics::Ltl3 && moment == self.run.end() => false,
            Body::Assert(Formula::Always(Interval::ANY, inner)) if !inner.looks_ahead() => {
                !self.truth(inner, &steps, steps.len() - 1, self.run.records[moment].time, self.binding).holds()
            }
            _ => false,
        }
    }

    /// Adds `shutdown`, if the slice is to have it and has not had it.
    fn closed(&self, moment: Moment, mut more: Vec<Step<'a>>) -> Vec<Step<'a>> {
        let time = more.last().map_or(self.run.records[moment].time, |last| last.time);
        let is_due = moment < self.run.end() && self.possible.contains(&SHUTDOWN);
        more.extend(is_due.then_some(Step { event: &SHUTDOWN, time }));
        more
    }

    /// Whether the body holds if these events follow and then the slice ends. A machine's guards can give both answers.
    fn outcomes(&self, moment: Moment) -> Outcomes<'_, 'a> {
        let (steps, matcher) = (self.steps(moment), self.matcher());
        match &self.property.body {
            Body::Machine(machine) => {
                let instance = Instance::new(self.property, machine, self.binding);
                let ignores_errors = self.timing == Timing::Earliest && self.places[self.run.end()].0 != Place::Erred;
                Box::new(move |more| {
                    let here = BTreeSet::from([self.places[moment].0]);
                    let ends = more.iter().fold(here, |places, step| instance.successors(&places, step.event));
                    let ends = ends.into_iter().filter(|&place| !(ignores_errors && place == Place::Erred));
                    ends.map(|place| instance.accepts(place)).collect()
                })
            }
            Body::Match(regex) => {
                let rest = matcher.after_all(&regex.into(), steps.iter().map(|step| step.event));
                Box::new(move |more| {
                    vec![matcher.is_matched(&matcher.after_all(&rest, more.iter().map(|step| step.event)))]
                })
            }
            Body::Never(regex) => Box::new(move |more| {
                let mut rest = Rest::from(regex).as_suffix();
                vec![steps.iter().chain(more).all(|step| {
                    rest = matcher.after(&rest, step.event);
                    !matcher.is_matched(&rest)
                })]
            }),
            Body::Rules(_) => unreachable!("rules have an evaluator of their own"),
            Body::Grammar(grammar) => Box::new(move |more| {
                let mut parser =
                    Parser::new(grammar, &matcher, steps.iter().chain(more).map(|step| step.event).collect());
                vec![if grammar.is_wanted { parser.matches() } else { parser.completions().is_empty() }]
            }),
            Body::Concurrent(_) => unreachable!("a monitor refuses it"),
            Body::Assert(formula) => Box::new(move |more| vec![self.holds(formula, &steps, more)]),
        }
    }

    fn holds(&self, formula: &Formula, steps: &[Step<'a>], more: &[Step<'a>]) -> bool {
        self.truth(formula, &[steps, more].concat(), 0, i64::MAX, self.binding).holds()
    }

    /// Its truth if the trace ends here.
    fn at_end(&self, formula: &Formula, moment: Moment) -> Truth {
        let steps = [self.steps(moment), self.closed(moment, Vec::new())].concat();
        self.truth(formula, &steps, 0, self.run.records[moment].time, self.binding)
    }

    /// The readings that take a trace for the start of a longer one do not hold its end against the assumption.
    fn ends_out_of_model(&self, moment: Moment) -> bool {
        self.property.assumption.iter().any(|assumption| match self.property.semantics {
            Semantics::Ltl3 => false,
            Semantics::RvLtl | Semantics::Weak | Semantics::Strong => self.at_end(assumption, moment) == Truth::False,
            _ => !self.at_end(assumption, moment).holds(),
        })
    }

    fn leans(&self, moment: Moment) -> bool {
        match (&self.property.body, self.property.semantics) {
            _ if self.ends_out_of_model(moment) => true,
            (Body::Assert(formula), Semantics::Weak) => self.at_end(formula, moment) != Truth::False,
            (Body::Assert(formula), Semantics::Strong) => self.at_end(formula, moment) == Truth::True,
            (Body::Machine(machine), _) => {
                Instance::new(self.property, machine, self.binding).accepts(self.places[moment].1)
            }
            _ => self.outcomes(moment)(&self.closed(moment, Vec::new()))[0],
        }
    }

    fn final_fate(&self, leaning: bool) -> Option<Fate> {
        let fate = if self.ends_out_of_model(self.run.end()) { Fate::OutOfModel } else { Fate::of(leaning) };
        (self.property.semantics != Semantics::Ltl3).then_some(fate)
    }

    /// Short ones, and those that the rest of the trace begins with.
    fn continuations(
        &self,
        moment: Moment,
        events: Vec<&'a Event>,
        horizon: usize,
    ) -> impl Iterator<Item = Vec<Step<'a>>> {
        let is_timed = self.property.is_timed();
        let delays = if is_timed { &[0, SECOND, 100 * SECOND][..] } else { &[0] };
        let ordinary = events.into_iter().filter(|event| event.is_ordinary());
        let letters: Vec<_> = ordinary.flat_map(|event| delays.iter().map(move |&delay| (event, delay))).collect();
        let timed = move |word: Vec<(&'a Event, i64)>| {
            let steps = word.into_iter().scan(self.run.records[moment].time, |time, (event, delay)| {
                *time += delay;
                Some(Step { event, time: *time })
            });
            steps.collect()
        };
        let known = self.steps(moment).len();
        let real = (moment + 1..self.run.end())
            .filter(|&later| self.has_event(later))
            .map(move |later| self.steps(later).split_off(known));
        words(letters, horizon).map(timed).chain(real).map(move |more| self.closed(moment, more))
    }

    fn fate(&self, moment: Moment) -> Option<Fate> {
        let (steps, outcomes) = (self.steps(moment), self.outcomes(moment));
        let is_assumed =
            |more: &Vec<_>| self.property.assumption.iter().all(|assumed| self.holds(assumed, &steps, more));
        let kinds = || one_of_each_kind(self.possible, self.property, self.binding);
        let assumed = || self.continuations(moment, kinds(), self.horizon).filter(is_assumed);
        let certain = || Fate::common(assumed().flat_map(|more| outcomes(&more)));
        let is_early = self.timing == Timing::Earliest;
        let early_success = || is_early.then(certain).flatten().filter(|&fate| fate == Fate::Holds);
        let is_structural = matches!(self.property.semantics, Semantics::Fltl4 | Semantics::Weak | Semantics::Strong);
        let is_broken = |assumption| {
            if is_structural && matches!(&self.property.body, Body::Assert(formula) if formula.is_propositional()) {
                self.structural(assumption, moment) == Truth::False
            } else {
                assumed().next().is_none()
            }
        };
        match &self.property.body {
            Body::Assert(formula) if self.is_infinite() => self.infinite_fate(formula, &steps),
            _ if self.property.assumption.as_ref().is_some_and(is_broken) => Some(Fate::OutOfModel),
            Body::Never(_) | Body::Grammar(Grammar { is_wanted: false, .. }) if !outcomes(&[])[0] => Some(Fate::Fails),
            Body::Grammar(grammar) if grammar.is_wanted => {
                let (matcher, events) = (self.matcher(), steps.iter().map(|step| step.event).collect());
                let is_free = self.property.assumption.is_none() && self.possible.iter().all(Event::is_ordinary);
                let can_hold = Parser::new(grammar, &matcher, events).is_prefix()
                    && (is_free || assumed().any(|more| outcomes(&more)[0]));
                if can_hold { early_success() } else { Some(Fate::Fails) }
            }
            Body::Never(_) | Body::Grammar(_) => early_success(),
            Body::Assert(formula) if is_early && !is_structural && !formula.is_propositional() => Fate::common(
                self.continuations(moment, self.possible.iter().collect(), OPTIONAL_HORIZON)
                    .flat_map(|more| outcomes(&more)),
            ),
            Body::Assert(formula) if is_structural || !formula.is_propositional() => {
                self.structural(formula, moment).settled().map(Fate::of)
            }
            _ => certain(),
        }
    }

    fn infinite_fate(&self, formula: &Formula, steps: &[Step<'a>]) -> Option<Fate> {
        let letters = self.possible.iter().filter(|event| event.is_ordinary()).collect();
        let lassos =
            words(letters, self.horizon).flat_map(|more| (0..more.len()).map(move |stem| (more.clone(), stem)));
        Fate::common(lassos.filter_map(|(more, stem)| {
            let before: Vec<_> = steps.iter().map(|step| step.event).chain(more[..stem].iter().copied()).collect();
            let holds = |formula| lasso::holds(formula, &before, &more[stem..], &self.matcher());
            self.property.assumption.iter().all(holds).then(|| holds(formula))
        }))
    }
}
