//! A checker that can be replaced by one that knows less.
//!
//! Its *heir* may begin some time before, and hears the same records in silence. It then knows the latest slices.

use std::ops::Range;

use language::spec::{EventId, Spec};

use super::burst::guarded;
use super::{Gauge, Holder, Ration, Shed};
use crate::atom::{Atom, Atoms};
use crate::body::World;
use crate::refusal::Budget;
use crate::slicer::{Checker, Context, Rehearsal, Sight};
use crate::{Answer, BlindSpot, Time, Verdict, compile};

type Process = Option<i64>;

pub struct Succession {
    property: usize,
    ruler: Box<dyn Checker>,
    /// With what the ruler weighed when it began.
    heir: Option<(Box<dyn Checker>, usize)>,
    pub gauge: Option<Gauge>,
    /// What earlier rulers have left.
    has_failed: bool,
    answers: Vec<Answer>,
}

impl Succession {
    pub fn new(property: usize, ruler: Box<dyn Checker>) -> Self {
        Self { property, ruler, heir: None, gauge: None, has_failed: false, answers: Vec::new() }
    }

    /// Begins an heir, unless there is one or no process is running.
    pub fn name_heir(&mut self, spec: &Spec, atoms: &mut Atoms) {
        let running = self.ruler.running();
        if self.heir.is_none() && !running.is_empty() {
            self.heir = Some((self.successor(running, spec, atoms), self.ruler.bytes()));
        }
    }

    /// Drops an heir that has grown while the ruler has not, as a late form may. Returns whether it has.
    pub fn disinherit(&mut self) -> bool {
        let is_burden = |(heir, then): &mut (Box<dyn Checker>, usize)| {
            let grown = self.ruler.bytes().saturating_sub(*then);
            heir.bytes() > 8 * grown
        };
        self.heir.take_if(is_burden).is_some()
    }

    /// Returns whether there was anything to forget.
    pub fn succeed(&mut self, context: &mut Context<'_>) -> bool {
        self.name_heir(context.spec, &mut context.world.atoms);
        self.heir.take().map(|(heir, _)| self.crown(heir, context)).is_some()
    }

    fn crown(&mut self, mut heir: Box<dyn Checker>, context: &mut Context<'_>) {
        heir.answers(false, context);
        self.answers.extend(self.ruler.answers(false, context));
        self.has_failed |= self.ruler.has_failed();
        self.ruler = heir;
    }

    fn successor(&self, running: Vec<(Process, Sight)>, spec: &Spec, atoms: &mut Atoms) -> Box<dyn Checker> {
        let mut checker =
            compile::checker(spec, self.property, atoms, &mut Budget::default()).expect("it has been compiled before");
        for (process, sight) in running {
            let is_lost = sight == Sight::Lost;
            checker.allow_for(&if is_lost { BlindSpot::Gap { process } } else { BlindSpot::UnknownPast { process } });
        }
        checker
    }

    /// Has both do the same work, which concerns some records of the log.
    fn both<T: Default>(
        &mut self,
        records: Range<usize>,
        context: &mut Context<'_>,
        work: impl Fn(&mut dyn Checker, &mut Context<'_>) -> T,
    ) -> T {
        if let Some((heir, _)) = &mut self.heir
            && silently(context, |context| guarded(self.gauge, || work(heir.as_mut(), context))).is_none()
        {
            self.heir = None;
        }
        guarded(self.gauge, || work(self.ruler.as_mut(), context)).unwrap_or_else(|| {
            self.start_afresh(records, context);
            T::default()
        })
    }

    /// The ruler was stopped somewhere in these records, so it may not know of their processes.
    fn start_afresh(&mut self, records: Range<usize>, context: &mut Context<'_>) {
        context.world.shed.push(Shed { holder: Holder::Property(self.property), bytes: self.bytes() });
        let mut running = self.ruler.running();
        running.extend(records.map(|number| (context.log.record(number).process, Sight::Late)));
        // A checker that has had no process would judge an empty trace.
        running.extend(running.is_empty().then_some((None, Sight::Lost)));
        (self.heir, context.is_ending) = (None, false);
        let successor = self.successor(running, context.spec, &mut context.world.atoms);
        self.crown(successor, context);
    }
}

/// What the work finds or emits is thrown away.
fn silently<T>(context: &mut Context<'_>, work: impl FnOnce(&mut Context<'_>) -> T) -> T {
    let world: &mut World = context.world;
    let (emitted, ration) = (world.emitted.len(), std::mem::replace(&mut world.ration, Ration::of(0)));
    let result = work(&mut Context { world, violations: &mut Vec::new(), repeats: None, ..*context });
    world.emitted.truncate(emitted);
    world.ration = ration;
    result
}

impl Checker for Succession {
    fn judge(&mut self, records: Range<usize>, context: &mut Context<'_>) {
        self.both(records.clone(), context, |checker, context| checker.judge(records.clone(), context));
    }

    fn wait_until(&mut self, time: Time, context: &mut Context<'_>) {
        self.both(0..0, context, |checker, context| checker.wait_until(time, context));
    }

    fn rehearse(&mut self, rehearsal: Rehearsal, context: &mut Context<'_>) -> bool {
        self.both(context.end - 1..context.end, context, |checker, context| checker.rehearse(rehearsal, context))
    }

    fn finish(&mut self, context: &mut Context<'_>) {
        self.heir = None;
        self.both(0..0, context, |checker, context| checker.finish(context));
    }

    fn allow_for(&mut self, spot: &BlindSpot) {
        self.heir.iter_mut().for_each(|(heir, _)| heir.allow_for(spot));
        self.ruler.allow_for(spot);
    }

    fn is_blind(&self) -> bool {
        self.ruler.is_blind()
    }

    fn has_failed(&self) -> bool {
        self.has_failed || self.ruler.has_failed()
    }

    fn verdict(&self, context: &mut Context<'_>) -> Verdict {
        if self.has_failed { Verdict::False } else { self.ruler.verdict(context) }
    }

    fn answers(&mut self, of_running: bool, context: &mut Context<'_>) -> Vec<Answer> {
        let own = self.ruler.answers(of_running, context);
        if of_running || self.answers.is_empty() { own } else { self.answers.drain(..).chain(own).collect() }
    }

    fn slices(&self) -> usize {
        self.ruler.slices() + self.heir.as_ref().map_or(0, |(heir, _)| heir.slices())
    }

    fn bytes(&self) -> usize {
        self.ruler.bytes() + self.heir.as_ref().map_or(0, |(heir, _)| heir.bytes())
    }

    fn running(&self) -> Vec<(Process, Sight)> {
        self.ruler.running()
    }

    fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.heir.iter().for_each(|(heir, _)| heir.trace(hold));
        self.ruler.trace(hold);
    }

    fn succession(&mut self) -> Option<&mut Succession> {
        Some(self)
    }

    fn can_fail_at(&self, event: EventId) -> bool {
        self.ruler.can_fail_at(event)
    }

    fn can_reveal_at(&self, event: EventId) -> bool {
        self.ruler.can_reveal_at(event)
    }

    fn can_match_at(&self, event: EventId) -> bool {
        self.ruler.can_match_at(event)
    }
}
