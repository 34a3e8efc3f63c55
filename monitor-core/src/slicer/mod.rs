//! Checks a body once for each binding of a property's quantified variables, in each process.
//!
//! A slice exists only while it differs from that of a smaller binding, and an event visits only the slices that it
//! can change.

mod answers;
mod checker;
mod domains;
mod findings;
mod judgement;
mod lanes;
mod late;
mod matches;
mod rehearsal;
mod reports;
mod shortcut;
mod slice;
mod slices;
mod stepper;

use std::cell::OnceCell;

pub use checker::{Checker, Sight};
pub use findings::{Context, too_few};
use indexmap::IndexMap;
pub use judgement::is_enough;
use lanes::Lanes;
use language::property::{Property, Quantifier, Role, Semantics};
use language::spec::EventId;
pub use rehearsal::Rehearsal;
use shortcut::Route;
use slice::Slice;
use slices::Slices;

use crate::alphabet::{Alphabet, ByEvent, Letters, topic};
use crate::body::Body;
use crate::scope::Scope;
use crate::shard::Portion;
use crate::table::{Layout, Mask, Topics};
use crate::{Answer, Verdict};

/// A property with its engine.
pub struct Plan<B> {
    pub index: usize,
    pub property: Property,
    pub body: B,
    pub alphabet: Alphabet,
    pub letters: Letters,
    pub layout: Layout,
    pub scope: Scope,
    /// How many quantifiers there are before any that is not `for each`, and whether that is all of them.
    leading: usize,
    is_universal: bool,
    has_globals: bool,
    is_timed: bool,
    /// Whether its processes have an unknown past.
    is_late: bool,
    /// The slots whose values must be remembered.
    tracked: Mask,
    /// The topics of the patterns that do more than serve messages, and the slots that those have.
    judged: (Topics, Mask),
    routes: ByEvent<Route>,
    lanes: Lanes,
    /// The slices that it judges, if not all.
    portion: Option<Portion>,
}

impl<B> Plan<B> {
    /// Whether no slice bears on another, and none can fail before its own events have given it all its values.
    pub fn has_independent_slices(&self) -> bool {
        self.is_universal && !self.has_globals && self.tracked == 0
    }
}

pub struct Slicer<B: Body> {
    plan: Plan<B>,
    processes: IndexMap<Option<i64>, Slices<B>, foldhash::fast::RandomState>,
    /// The worst verdict of those that have ended.
    ended: Option<Verdict>,
    /// Whether a part of the trace has gone unjudged, and whether all the rest will.
    is_blind: bool,
    has_stopped: bool,
    /// Whether some process has been said to have its events.
    was_expected: bool,
    /// Those of the processes that have ended, if it is a query.
    answers: Vec<Answer>,
    /// What judges the processes whose past is unknown, once one has raised an event, if anything can.
    late: OnceCell<Option<Box<dyn Checker>>>,
}

impl<B: Body> Slicer<B> {
    pub fn new(
        index: usize,
        property: &Property,
        body: B,
        (alphabet, letters): (Alphabet, Letters),
        layout: Layout,
        scope: Scope,
    ) -> Self {
        let leading = property.quantifiers.iter().take_while(|&&quantifier| quantifier == Quantifier::Each).count();
        let is_universal = leading == property.quantifiers.len();
        let has_globals = property.variables.iter().any(|variable| matches!(variable.role, Role::Global(_)));
        let needs_all =
            !is_universal || !layout.pairs.is_empty() || has_globals && !alphabet.gives_one_binding(layout.total());
        let tracked = if needs_all { Mask::MAX } else { body.unbound_at_failure() } & ((1 << layout.own_slots()) - 1);
        let judged = alphabet.matchers.iter().filter(|matcher| !property.tallied.shown.contains(&matcher.id));
        let judged = judged.fold((0, 0), |(topics, mask), matcher| (topics | topic(matcher.id), mask | matcher.mask));
        let (property, is_timed) = (property.clone(), property.is_timed());
        let mut plan = Plan {
            index,
            property,
            body,
            alphabet,
            letters,
            layout,
            scope,
            leading,
            is_universal,
            has_globals,
            is_timed,
            is_late: false,
            tracked,
            judged,
            routes: ByEvent::default(),
            lanes: Lanes::default(),
            portion: None,
        };
        plan.routes = plan.routes();
        plan.lanes = Lanes::new(&plan.routes, plan.layout.total());
        Self {
            plan,
            processes: IndexMap::default(),
            ended: None,
            is_blind: false,
            has_stopped: false,
            was_expected: false,
            answers: Vec::new(),
            late: OnceCell::new(),
        }
    }

    fn end(&mut self, mut slices: Slices<B>, context: &mut Context<'_>) {
        if slices.has_had_no_number {
            self.ended = Some(Verdict::False);
        }
        if !slices.sight.is_judged() {
            self.ended = worst(self.ended.into_iter().chain([slices.standing.verdict().unwrap_or(Verdict::True)]));
            return;
        }
        context.is_ending = true;
        slices.finish(&self.plan, context);
        context.is_ending = false;
        if self.plan.property.is_query() {
            self.answers.extend(slices.answers(&self.plan, self.is_blind, context));
        }
        let verdict = match self.plan.property.semantics {
            Semantics::Ltl3 => slices.verdict(&self.plan).under(Semantics::Ltl3),
            _ => slices.standing.verdict().unwrap_or(Verdict::True),
        };
        self.ended = worst(self.ended.into_iter().chain([verdict]));
    }

    fn verdict_of(&self, slices: &Slices<B>, context: &mut Context<'_>) -> Verdict {
        if slices.has_had_no_number {
            return Verdict::False;
        } else if !slices.sight.is_judged() {
            return slices.standing.verdict().unwrap_or(Verdict::PresumablyTrue).under(self.plan.property.semantics);
        }
        let mut verdict = slices.verdict(&self.plan);
        if matches!(verdict, Verdict::PresumablyTrue | Verdict::PresumablyFalse)
            && !self.plan.alphabet.of_event(EventId::SHUTDOWN).is_empty()
        {
            let mut ending = slices.clone();
            ending.step(&self.plan, &slices.lifecycle(EventId::SHUTDOWN), context);
            verdict = if ending.would_hold(&self.plan) { Verdict::PresumablyTrue } else { Verdict::PresumablyFalse };
        }
        verdict.under(self.plan.property.semantics)
    }
}

pub fn worst(verdicts: impl Iterator<Item = Verdict>) -> Option<Verdict> {
    use Verdict::{False, Inconclusive, OutOfModel, PresumablyFalse, PresumablyTrue, True};
    verdicts.min_by_key(|verdict| {
        [False, OutOfModel, PresumablyFalse, Inconclusive, PresumablyTrue, True].iter().position(|own| own == verdict)
    })
}
