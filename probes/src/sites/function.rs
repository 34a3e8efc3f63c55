//! Puts the steps of one function, copy, variable or system call at its sites.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use abi::call::{Operation, REMEMBERED_VALUES};

use super::{Blocked, Finder, Need, Sites};
use crate::plan::{Effect, Probe, Timing};
use crate::sites::locks::kind_taken;
use crate::sites::steps::{self, Call, Return, Step};
use crate::x86_64::{Body, Disassembly};
use crate::{Backend, Fetch, Form, Found, Moment, Obstacle, Plan, Reach, TargetId, Term};

/// One thing in a module, under all the names by which targets match it.
pub struct Function<'a> {
    pub found: &'a Found,
    /// Each probe with its index, and the index of what its target found. They are in the plan's order.
    pub matches: Vec<(usize, &'a Probe, usize)>,
    pub targets: Vec<TargetId>,
    pub body: Body,
    /// The jumps to it from its own module, if a pointcut leaves that module out.
    pub tail_calls: BTreeSet<u64>,
}

type Lowered<'a> = (&'a Probe, Need, Step);

impl<'a> Function<'a> {
    pub fn all(plan: &'a Plan, code: &Disassembly, found: &'a [Found]) -> Vec<Self> {
        let mut of_target = vec![Vec::new(); plan.targets().len()];
        plan.probes.iter().enumerate().for_each(|(index, probe)| of_target[probe.target.0].push((index, probe)));
        let mut all = BTreeMap::<_, Self>::new();
        for (index, one) in found.iter().enumerate() {
            // Several inlined copies can start at one instruction, and a function too.
            let apart = match one.form {
                Form::Function | Form::Clone(_) | Form::Variable(_) | Form::Tracepoint => 0,
                Form::SystemCall(_) | Form::Marker(_) => 1,
                _ => 2 + index,
            };
            let function = all.entry((one.address, apart)).or_insert_with(|| Self::without_probes(one));
            if !function.targets.contains(&one.target) {
                function.targets.push(one.target);
                function.matches.extend(of_target[one.target.0].iter().map(|&(order, probe)| (order, probe, index)));
            }
        }
        let minds_callers = |it: &&Self| it.is_at(it.found.address) && it.probes().any(|probe| probe.from_outside);
        let mut tail_calls =
            code.tail_calls_of(&all.values().filter(minds_callers).map(|it| it.found.address).collect());
        let complete = |mut function: Self| {
            if minds_callers(&&function) {
                function.tail_calls = tail_calls.remove(&function.found.address).unwrap_or_default();
            }
            function.matches.sort_by_key(|&(order, ..)| order);
            let is_needed =
                function.probes().any(|probe| probe.moment == Moment::Return || kind_taken(probe).is_some());
            if is_needed && function.is_at(function.found.address) {
                function.body = code.body(function.found.address);
            }
            function
        };
        all.into_values().map(complete).collect()
    }

    pub fn without_probes(found: &'a Found) -> Self {
        Self { found, matches: Vec::new(), targets: Vec::new(), body: Body::default(), tail_calls: BTreeSet::new() }
    }

    pub fn probes(&self) -> impl Iterator<Item = &'a Probe> {
        self.matches.iter().map(|&(_, probe, _)| probe)
    }

    /// Whether it is code that is called, at this address.
    pub fn is_at(&self, entry: u64) -> bool {
        self.found.address == entry && matches!(self.found.form, Form::Function | Form::Clone(_))
    }

    /// The key under which a tail call from its own module is remembered, from the jump until its entry's steps end.
    pub fn tail_call_key(&self) -> Option<u64> {
        (!self.tail_calls.is_empty()).then_some(self.found.address + 2)
    }

    pub fn place(&self, mut all: Vec<Lowered>, finder: &Finder, sites: &mut Sites, blocked: &mut Blocked) {
        for (probe, ..) in &all {
            sites.events.extend(if let Effect::Raise(event) = probe.effect { Some(event) } else { None });
            sites.events.extend(probe.serves.iter().filter(|_| matches!(probe.effect, Effect::Time(..))));
            if let Some(kind) = kind_taken(probe) {
                let bodies = sites.bodies.entry(kind).or_default();
                bodies.extend(self.body.regions.iter().filter(|it| !bodies.contains(it)).cloned().collect::<Vec<_>>());
            }
        }
        // An event sees the locks and the depth as they are inside the call's own frame, but before its work.
        all.sort_by_key(|(probe, ..)| match probe.effect {
            Effect::Raise(_) => 1,
            Effect::Count => 2,
            _ => {
                if probe.moment == Moment::Return {
                    0
                } else {
                    2
                }
            }
        });
        let (returns, calls): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|(probe, ..)| probe.moment == Moment::Return);
        let placed = match self.found.form {
            Form::Variable(bytes) => self.watch(bytes, &calls, finder, sites).map_err(|why| (&calls, why)),
            _ => self.probe(&calls, &returns, finder, sites).map_err(|why| (&returns, why)),
        };
        if let Err((steps, obstacle)) = placed {
            // A pointer is in the way only of blocks.
            let is_hit = |(probe, ..): &&Lowered| obstacle != Obstacle::IndirectExit || probe.effect.is_of_block();
            blocked.extend(steps.iter().filter(is_hit).map(|&(_, need, _)| (need, obstacle.clone())));
        }
    }

    fn watch(&self, bytes: u64, all: &[Lowered], finder: &Finder, sites: &mut Sites) -> Result<(), Obstacle> {
        let plan = finder.plan;
        if all.is_empty() {
            return Ok(());
        } else if !matches!(bytes, 1 | 2 | 4 | 8) || !self.found.address.is_multiple_of(bytes) {
            return Err(Obstacle::Unwatchable);
        } else if plan.backend() == Backend::Ebpf && plan.reach() == Reach::System {
            return Err(Obstacle::BeyondEbpf("watch a variable in every process at once"));
        } else if plan.backend() != Backend::Ebpf && !plan.may_trap() {
            return Err(Obstacle::NeedsTracer);
        }
        let variable = sites.variables.entry(self.found.address).or_default();
        let of = |moment| merged(all.iter().filter(|(probe, ..)| probe.moment == moment));
        let at = |moment| self.hold(of(moment), moment, finder.types, Vec::new());
        (variable.bytes, variable.on_read, variable.on_write) = (bytes as u8, at(Moment::Get), at(Moment::Set));
        variable.needed_by.extend(needs(all));
        Ok(())
    }

    fn probe(
        &self,
        calls: &[Lowered],
        returns: &[Lowered],
        finder: &Finder,
        sites: &mut Sites,
    ) -> Result<(), Obstacle> {
        let counted = returns.iter().filter(|(probe, ..)| probe.effect == Effect::Count);
        let count = |routine| counted.clone().map(move |it| Step::Call(Call::plain(routine, it.0.target.0 as u64)));
        let (mut steps, mut undo) = (Vec::from_iter(count("enter")), Vec::from_iter(count("leave")));
        let is_counted = !steps.is_empty();
        steps.extend(merged(calls.iter().filter(|(probe, ..)| !probe.effect.is_of_block())));
        let remembered = if returns.is_empty() { None } else { self.probe_returns(returns, finder, sites)? };
        let also_needed_by = needs(returns).filter(|_| is_counted || remembered.is_some());
        let also_needed_by = also_needed_by.map(|need| Need { of: need.of.map(|(it, _)| (it, Moment::Call)), ..need });
        let needed_by: Vec<_> = needs(calls).chain(also_needed_by).collect();
        steps.extend(remembered.map(Step::Remember));
        steps.extend(merged(calls.iter().filter(|(probe, ..)| probe.effect.is_of_block())));
        if let Some(key) = self.tail_call_key().filter(|_| !steps.is_empty()) {
            let mark = Arc::new(Return::new(key, Fetch::ReturnAddress.into(), Vec::new()));
            for &jump in &self.tail_calls {
                sites.needed(jump, needed_by.iter().copied()).before.push(Step::Remember(mark.clone()));
            }
            undo.push(Step::Recall(mark.clone()));
            steps.push(Step::Recall(mark));
        }
        let steps = self.hold(steps, Moment::Call, finder.types, undo);
        if !steps.is_empty() {
            let site = sites.needed(self.found.address, needed_by);
            if self.is_at(self.found.address) { &mut site.entry } else { &mut site.before }.extend(steps);
        }
        Ok(())
    }

    /// Returns what the entry must remember, if anything.
    fn probe_returns(
        &self,
        all: &[Lowered],
        finder: &Finder,
        sites: &mut Sites,
    ) -> Result<Option<Arc<Return>>, Obstacle> {
        let address = self.found.address;
        let has_plain_exits = self.body.exits().is_ok_and(|(_, departures)| departures.is_empty());
        let is_paired = |(probe, ..): &&Lowered| match probe.effect {
            _ if finder.request.is_kernel => false,
            Effect::Time(_, Timing::Got) => has_plain_exits,
            effect => matches!(effect, Effect::AbandonCall(_)),
        };
        let steps = merged(all.iter().filter(|step| !is_paired(step)));
        let steps = self.hold(steps, Moment::Return, finder.types, Vec::new());
        let returning = Arc::new(match self.found.form {
            Form::Inlined(..) => return Err(Obstacle::Inlined),
            Form::SystemCall(_) => Return::new(address + 1, Term::Constant(0), steps),
            _ => Return::new(address, Fetch::ReturnAddress.into(), steps),
        });
        if returning.kept.len() > REMEMBERED_VALUES {
            return Err(Obstacle::TooManyArguments);
        }
        if finder.request.is_kernel {
            sites.needed(address, needs(all)).exit.push(Step::Recall(returning.clone()));
            return Ok(Some(returning));
        }
        if let Form::SystemCall(_) = self.found.form {
            let Some(next) = finder.code.after_system_call(address) else { return Ok(None) };
            sites.needed(next, needs(all)).before.insert(0, Step::Recall(returning.clone()));
            return Ok(Some(returning));
        }
        let (exits, departures) = self.body.exits()?;
        // A lenient lock is none the worse for a try that succeeds unseen.
        let is_lenient_try = |(probe, ..): &Lowered| {
            let is_lenient = |kind| finder.plan.traits(kind).is_lenient;
            kind_taken(probe).is_some_and(is_lenient)
                || matches!(probe.effect, Effect::Time(kind, Timing::Take) if is_lenient(kind))
        };
        let departures = if all.iter().all(is_lenient_try) { &[] } else { departures };
        let is_of_block = all.iter().any(|step| step.0.effect.is_of_block() || is_paired(&step));
        if !departures.is_empty() && is_of_block {
            return Err(Obstacle::IndirectExit);
        }
        if !self.body.reentries.is_empty() && !is_of_block && finder.plan.backend() == Backend::Ebpf {
            return Err(Obstacle::BeyondEbpf("follow tail calls that lead back to it"));
        }
        // The hand-written functions of a C library jump into each other.
        let has_own_exits = self.body.is_self_contained(address) && !finder.request.follows_system_calls;
        let is_remembered = !(returning.steps.is_empty() || has_own_exits && returning.kept.is_empty());
        let is_program = !finder.request.follows_system_calls || finder.request.is_static;
        let own = self.body.regions.first().filter(|region| region.start == address && is_program);
        for &exit in exits {
            let at_exit = &mut sites.needed(exit, needs(all)).exit;
            all.iter().filter(is_paired).for_each(|(.., step)| steps::add(at_exit, step.clone()));
            match is_remembered {
                true if own.is_some_and(|own| own.contains(&exit)) => at_exit.push(Step::RecallOwn(returning.clone())),
                true => at_exit.push(Step::Recall(returning.clone())),
                false => at_exit.extend(returning.steps.iter().cloned()),
            }
        }
        self.release_on_unwinding(all, finder, sites);
        for &departure in departures {
            sites.needed(departure, needs(all)).before.insert(0, Step::Depart(returning.clone()));
        }
        for &jump in self.body.reentries.iter().filter(|_| !is_of_block) {
            let reenter = Call { value: Term::Address(address), ..Call::plain("reenter", 0) };
            sites.needed(jump, needs(all)).before.splice(..0, [Step::Depart(returning.clone()), Step::Call(reenter)]);
        }
        Ok(is_remembered.then_some(returning))
    }

    /// A lenient lock that a function holds from its call to its return is given up too where it cleans up after an
    /// exception or a cancellation.
    fn release_on_unwinding(&self, returns: &[Lowered], finder: &Finder, sites: &mut Sites) {
        for (probe, need, step) in returns {
            let Step::Call(Call { routine: "release", operation, .. }) = *step else { continue };
            let takes_it =
                |other: &Probe| other.moment == Moment::Call && kind_taken(other) == probe.effect.lock_kind();
            if operation.is(Operation::LENIENT) && self.probes().any(takes_it) {
                for pad in finder.code.text.landing_pads(self.found.address) {
                    let unwind = Step::Call(Call { operation, ..Call::plain("unwind", 0) });
                    steps::add(&mut sites.needed(pad, [*need]).before, unwind);
                }
            }
        }
    }
}

fn needs<'a>(all: &'a [Lowered]) -> impl Iterator<Item = Need> + 'a {
    all.iter().map(|&(_, need, _)| need)
}

/// The steps, with the alternatives of each event as one.
fn merged<'a>(all: impl Iterator<Item = &'a Lowered<'a>>) -> Vec<Step> {
    let (mut steps, mut last) = (Vec::new(), None);
    for (probe, _, step) in all {
        match (steps.last_mut(), step) {
            (Some(Step::Raise(alternatives)), Step::Raise(more)) if last == Some(probe.effect) => {
                alternatives.extend(more.iter().cloned());
            }
            _ => steps::add(&mut steps, step.clone()),
        }
        last = Some(probe.effect);
    }
    steps
}
