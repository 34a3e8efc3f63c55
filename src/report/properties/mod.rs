//! Turns the violations of a running program into [`Finding`]s, once for each property and its call sites.

mod repeats;
mod timed;

use std::sync::Arc;

use agent::{CodeAddress, Invocation, Pid, Program, TimedLock};
use language::spec::{EventId, Spec};
use monitor_core::{Kind, Violation, Witnessed};

use super::finding::{Finding, Scene, Stack, Step};
use super::resolver::Resolver;
use super::{Showing, ThreadRef, call_site, violation};
use crate::trace::Seconds;
pub use repeats::{Repeated, Shown};

const UNPREVENTED: &str =
    "it was not prevented: either it came at no call that can be refused, or the verdict was late";

/// A violation, with what the run knows beyond the monitor.
pub struct LiveViolation {
    pub spec: Arc<Spec>,
    pub violation: Violation,
    /// `None` for a property across processes.
    pub program: Option<Program>,
    /// That of the process, or across processes those of the witness, the last first.
    pub invocations: Vec<Invocation>,
    /// One for each event of the witness.
    pub places: Vec<Place>,
}

/// Where an event happened.
pub struct Place {
    pub stack: Vec<CodeAddress>,
    /// `None` for an event that is long past.
    pub thread: Option<(Pid, ThreadRef)>,
}

pub fn explain(live: LiveViolation, resolver: &mut Resolver, shown: &mut Shown) -> Showing {
    let LiveViolation { spec, mut violation, program, mut places, .. } = live;
    let locks: Vec<_> = places.iter_mut().map(|place| TimedLock::take(&mut place.stack)).collect();
    let stack = |(place, lock): (&Place, &Option<_>)| match lock {
        Some(_) => call_site::focus(resolver.code(&place.stack)),
        None => call_site::innermost_own(resolver.code(&place.stack)),
    };
    let stacks: Vec<_> = places.iter().zip(&locks).map(stack).collect();
    let (key, is_first) = shown.admit(&violation, &spec, &stacks);
    let (witnessed, mut witness) = (std::mem::take(&mut violation.witness), Vec::new());
    let (count, mut unnamed) = (witnessed.len(), Vec::new());
    for (index, ((witnessed, place), stack)) in witnessed.into_iter().zip(places).zip(stacks).enumerate() {
        let order = match index {
            _ if count == 1 => "",
            0 => "first, ",
            _ => "then ",
        };
        let heading = format!("{order}{}", heading(&witnessed, &place, &spec, program.is_none()));
        let step = step(witnessed, place.thread, stack, &spec);
        let steps = match &locks[index] {
            Some(lock) => timed::steps(lock, &place.stack, step, resolver, &mut unnamed),
            None => vec![step],
        };
        witness.push(Scene { heading, steps });
    }

    let process = program
        .as_ref()
        .map(|Program { pid, path, .. }| format!("{} ({})", pid.0, path.file_name().unwrap_or_default().display()));
    let process = process.map(|process| process + if violation.event_index.is_none() { ", at its end" } else { "" });
    let circumstances = violation::circumstances(&violation.bindings, process);
    let is_enforced = spec.properties[violation.property].reactions.enforcement.is_some();
    let has_slipped = is_enforced && violation.kind == Kind::Violated && violation.event_index.is_some();
    let mut finding = violation::finding(violation, &spec);
    finding.extra.unnamed = unnamed;
    finding.notes.splice(..0, has_slipped.then(|| UNPREVENTED.into()));
    finding.notes.splice(..0, Some(circumstances).filter(|text| !text.is_empty()));
    Showing { key, is_first, finding: Finding { pid: program.map(|program| program.pid.0.into()), witness, ..finding } }
}

fn heading(witnessed: &Witnessed, place: &Place, spec: &Spec, names_process: bool) -> String {
    let who = match &place.thread {
        _ if witnessed.event == EventId::STARTUP => return "the program starts".into(),
        _ if witnessed.event == EventId::SHUTDOWN => return "the program ends".into(),
        Some((pid, thread)) if names_process => format!("{thread} of process {}", pid.0),
        Some((_, thread)) => thread.to_string(),
        None => "a thread".into(),
    };
    let mut heading = format!("{who} raises `{}`", spec.events[witnessed.event.0].name);
    if let Some(time) = witnessed.time {
        heading += &format!(" at {} s", Seconds(monitor_core::Time(time.0 / 1000 * 1000)));
    }
    let is_vague = witnessed.thread.is_none() || witnessed.arguments.contains(&None);
    heading + if is_vague { ", too long ago for more to be known" } else { "" }
}

fn step(witnessed: Witnessed, thread: Option<(Pid, ThreadRef)>, stack: Stack, spec: &Spec) -> Step {
    Step { thread: thread.map(|(_, thread)| thread), stack, ..violation::step(witnessed, spec, true) }
}
