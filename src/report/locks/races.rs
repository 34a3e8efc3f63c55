//! Explains `never concurrent`, `data_race` and `view_consistency`.

use std::sync::Arc;

use agent::{CodeAddress, Invocation, Layout, Pid};
use language::spec::Spec;
use language::value::Literal;
use monitor_core::{Violation, Witnessed};

use super::{LockFindings, MOST_LISTED, Process, list, mode, unnamed};
use crate::races::VIEW_CONSISTENCY;
use crate::report::call_site::{self, CallSite};
use crate::report::finding::{Finding, Scene, Severity, Stack, Step};
use crate::report::repeats::{fingerprint, fingerprint_of_set};
use crate::report::resolver::Resolver;
use crate::report::{LockRef, Showing, Taken, ThreadRef, violation};

/// A finding about two threads of one process.
pub struct RaceFinding {
    pub spec: Arc<Spec>,
    pub pid: Pid,
    pub invocation: Invocation,
    pub event_index: u64,
    pub problem: RaceProblem,
}

pub enum RaceProblem {
    /// Two events that must never be concurrent, in the order in which they came. The violation has no witness.
    Concurrent { violation: Violation, racers: Box<[Racer; 2]> },
    /// One thread uses two variables in one hold of a lock, and another in two.
    Views { lock: LockRef, together: Box<[Racer; 2]>, apart: Box<[Racer; 2]> },
}

/// An event, with its thread's locks.
pub struct Racer {
    pub thread: ThreadRef,
    pub witnessed: Witnessed,
    pub stack: Vec<CodeAddress>,
    /// Oldest first.
    pub held: Vec<Taken>,
    /// Resolves the addresses of those.
    pub layout: Arc<Layout>,
}

impl LockFindings {
    pub fn explain_race(&mut self, raw: RaceFinding, resolver: &mut Resolver) -> Showing {
        let RaceFinding { spec, pid, event_index, problem, .. } = raw;
        self.unnamed.clear();
        let mut teller = Teller { findings: self, resolver, spec: &spec };
        let key = match &problem {
            RaceProblem::Concurrent { violation, racers } => teller.key(violation.property, racers),
            RaceProblem::Views { apart, .. } => teller.key(usize::MAX, apart),
        };
        let mut finding = match problem {
            RaceProblem::Concurrent { violation, racers } => teller.concurrent(violation, &racers),
            RaceProblem::Views { lock, together, apart } => teller.views(&lock, &together, &apart),
        };
        finding.extra.is_race = true;
        let finding = unnamed::add_to(finding, std::mem::take(&mut self.unnamed));
        let finding = Finding { pid: Some(pid.0.into()), event_index: Some(event_index), ..finding };
        Showing { key, is_first: self.reported.insert(key), finding }
    }
}

struct Teller<'a> {
    findings: &'a mut LockFindings,
    resolver: &'a mut Resolver,
    spec: &'a Spec,
}

impl Teller<'_> {
    fn concurrent(&mut self, violation: Violation, racers: &[Racer; 2]) -> Finding {
        let is_of_variable = self.variable(&racers[0]).is_some();
        let circumstances = violation::circumstances(&violation.bindings, None::<u32>);
        let mut finding = violation::finding(violation, self.spec);
        if is_of_variable {
            finding.notes.clear();
        } else if !circumstances.is_empty() {
            finding.notes.insert(0, circumstances);
        }
        finding.witness = racers.iter().map(|racer| self.scene(racer)).collect();
        finding.notes.insert(0, "no creation of a thread, join or barrier puts one before the other".into());
        let is_held_by = |racer: &Racer, lock: &LockRef| racer.held.iter().any(|it| it.lock.address == lock.address);
        finding.help = Some(match racers[0].held.iter().find(|taken| is_held_by(&racers[1], &taken.lock)) {
            Some(taken) if taken.shared => {
                let lock = self.process(&racers[0].layout).lock(&taken.lock);
                format!("readers do not exclude each other; take {lock} for writing in one of the two")
            }
            _ if is_of_variable => "hold one lock at both places, or make the variable atomic".into(),
            _ => "hold one lock at both places".into(),
        });
        finding
    }

    fn views(&mut self, lock: &LockRef, together: &[Racer; 2], apart: &[Racer; 2]) -> Finding {
        let [x, y] = apart.each_ref().map(|racer| self.variable(racer).map_or("", |(name, _)| name));
        let named = self.process(&apart[0].layout).lock(lock);
        let message = format!("one thread uses `{x}` and `{y}` together under {named}, and another uses them apart");
        let mut finding = Finding::new(VIEW_CONSISTENCY, Severity::Warning, message);
        finding.bindings.extend([("x".into(), x.into()), ("y".into(), y.into()), ("l".into(), named.value())]);
        let mut scene = |heading: String, racers: &[Racer]| {
            let taken = racers[0].held.iter().find(|taken| taken.lock.address == lock.address);
            let mut steps = Vec::from_iter(taken.map(|taken| self.acquisition(&racers[0], taken)));
            steps.extend(racers.iter().map(|racer| self.step(racer)));
            Scene { heading: format!("{} {heading}", racers[0].thread), steps }
        };
        finding.witness = vec![
            scene(format!("uses both in one hold of {named}"), together),
            scene(format!("uses `{x}` in one hold"), &apart[..1]),
            scene(format!("uses `{y}` in another"), &apart[1..]),
        ];
        finding.help = Some(format!("if they belong together, keep {named} from the use of `{x}` to that of `{y}`"));
        finding
    }

    /// `x += 1` may be two instructions, so without lines all those of a function are one place.
    fn key(&mut self, rule: usize, racers: &[Racer; 2]) -> u64 {
        let places = racers.each_ref().map(|racer| {
            let (stack, variable) = (self.stack(racer), self.variable(racer).map(|(name, _)| name));
            let named = stack.focused().filter(|it| variable.is_some() && it.function.is_some());
            let function = named.and_then(|it| it.in_function).map(|(function, _)| function);
            fingerprint((variable, function.ok_or_else(|| CallSite::of(&stack))))
        });
        fingerprint(("race", rule, fingerprint_of_set(places)))
    }

    fn scene(&mut self, racer: &Racer) -> Scene {
        let mut held = Vec::from_iter(&racer.held);
        held.dedup_by_key(|taken| taken.lock.address);
        let mut steps: Vec<_> = held.iter().take(MOST_LISTED).map(|taken| self.acquisition(racer, taken)).collect();
        steps.push(self.step(racer));
        let mut process = self.process(&racer.layout);
        let locks = match &Vec::from_iter(held.iter().map(|taken| process.lock(&taken.lock)))[..] {
            [] => "no lock".into(),
            [only] => format!("{only}{}", mode(held[0].shared)),
            several => list(several.iter()),
        };
        Scene { heading: format!("{} {} while it holds {locks}", racer.thread, self.deed(racer)), steps }
    }

    fn acquisition(&mut self, racer: &Racer, taken: &Taken) -> Step {
        let mut process = self.process(&racer.layout);
        process.lock(&taken.lock).acquisition(&racer.thread, "takes", taken.shared, process.stack(&[taken.site]))
    }

    fn step(&mut self, racer: &Racer) -> Step {
        let step = violation::step(racer.witnessed.clone(), self.spec, true);
        let label = if self.variable(racer).is_some() { self.deed(racer) } else { step.label };
        Step { thread: Some(racer.thread.clone()), stack: self.stack(racer), label, ..step }
    }

    fn deed(&self, racer: &Racer) -> String {
        match self.variable(racer) {
            Some((name, "write")) => format!("writes `{name}`"),
            Some((name, "atomic")) => format!("changes `{name}` atomically"),
            Some((name, _)) => format!("reads `{name}`"),
            None => format!("raises `{}`", self.spec.events[racer.witnessed.event.0].name),
        }
    }

    /// The name and the kind of access, if it is the use of a watched variable.
    fn variable<'r>(&self, Racer { witnessed, .. }: &'r Racer) -> Option<(&'r str, &'r str)> {
        let [Some(Literal::Text(name)), _, Some(Literal::Text(access))] = &witnessed.arguments[..] else { return None };
        self.spec.events[witnessed.event.0].is_of_watch().then_some((name, access))
    }

    fn stack(&mut self, racer: &Racer) -> Stack {
        call_site::innermost_own(self.resolver.code(&racer.stack))
    }

    fn process<'p>(&'p mut self, layout: &'p Layout) -> Process<'p> {
        Process {
            resolver: self.resolver,
            reported: &mut self.findings.reported,
            unnamed: &mut self.findings.unnamed,
            layout,
        }
    }
}
