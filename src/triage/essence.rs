//! What lasts of a finding when its program is rebuilt. Baselines store this, so a change here breaks them.
//!
//! It reads only what a JSON report keeps, so a finding that is read back has the fingerprint that it had.

use std::collections::BTreeSet;

use ring::digest::{Context, SHA256};
use serde_json::Value;
use symbols::without_dots;

use super::names::{self, UNNAMED};
use crate::locks::LockProperty::{
    self, Deadlock, DestroyLocked, ExitLocked, Hierarchy, LatentOrder, Order, UnlockUnowned,
};
use crate::report::{Finding, Frame, Severity, Stack, Step, fingerprint, is_vague};

/// A finding without its lines, addresses, threads and values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Essence {
    pub property: String,
    /// What happens, and in which functions. As a set, it is the same for each rotation of a cycle.
    pub what: BTreeSet<String>,
    pub severity: Severity,
    /// The functions that took the locks that are held, or none if one is in doubt. A held lock has no stack, so that
    /// depends on inlining, and is no part of the fingerprint.
    pub holders: BTreeSet<String>,
}

/// Tells apart the findings of one run that have the same essence. It is `None` where each is another.
pub type Place = Option<u64>;

#[derive(Default)]
struct Reading {
    what: BTreeSet<String>,
    holders: Vec<Option<String>>,
    sites: BTreeSet<u64>,
}

impl Essence {
    pub fn of(finding: &Finding) -> (Self, Place) {
        let mut reading = Reading::default();
        match lock_fault(finding) {
            _ if finding.extra.is_race => reading.race(finding),
            None => reading.events(finding),
            _ if finding.in_trace.is_some() => finding.steps().for_each(|step| reading.operation_of_trace(step)),
            Some(ExitLocked) => finding.steps().for_each(|step| reading.last_hold(step)),
            Some(UnlockUnowned | DestroyLocked) => finding.steps().last().into_iter().for_each(|it| reading.wait(it)),
            Some(Deadlock) => finding.steps().filter(|it| it.event != Step::HOLDS).for_each(|it| reading.wait(it)),
            Some(Order | LatentOrder | Hierarchy) => finding.witness.iter().for_each(|it| reading.edge(&it.steps)),
        }
        let Reading { what, holders, sites } = reading;
        let holders = holders.into_iter().collect::<Option<_>>().unwrap_or_default();
        let essence = Self { property: finding.property.clone(), what, severity: finding.severity, holders };
        (essence, (!sites.is_empty()).then(|| fingerprint(sites)))
    }

    /// The first 16 digits of the SHA-256 of the property, the severity and each part, with a line feed after each.
    pub fn fingerprint(&self) -> String {
        let mut hash = Context::new(&SHA256);
        for line in [&*self.property, self.severity.name()].into_iter().chain(self.what.iter().map(String::as_str)) {
            hash.update(line.as_bytes());
            hash.update(b"\n");
        }
        format!("{:016x}", u64::from_be_bytes(*hash.finish().as_ref().first_chunk().expect("it has 32 bytes")))
    }

    /// For a latent cycle, what it is in a run whose threads do meet.
    pub fn at_its_worst(&self) -> Option<Self> {
        let worst = || Self { property: Order.name().into(), severity: Order.severity(), ..self.clone() };
        (self.property == LatentOrder.name()).then(worst)
    }

    /// Whether a stripped module has a part in it.
    pub fn has_offsets(&self) -> bool {
        self.what.iter().any(|part| part.contains("+0x"))
    }
}

impl Reading {
    fn edge(&mut self, steps: &[Step]) {
        let [held, wanted] = steps else { return steps.iter().for_each(|step| self.wait(step)) };
        self.note_site(held);
        self.add(format!("{} then {}", lock(held), lock(wanted)), wanted);
        // A wrapper has returned by now, or is inside the focus too.
        let is_running = |name: &String| {
            wanted.stack.focused().into_iter().chain(wanted.stack.callers()).any(|it| names::code(it) == *name)
        };
        let is_wrapper =
            |name: &String| wanted.stack.frames.iter().take(wanted.stack.focus).any(|it| names::code(it) == *name);
        self.holders.push(holder(&held.stack).filter(|name| is_running(name) && !is_wrapper(name)));
    }

    fn wait(&mut self, step: &Step) {
        let has_lock = step.event != "join" && step.event != "arrive";
        let event = step.event.trim_end_matches("_shared");
        self.add(if has_lock { format!("{event} {}", lock(step)) } else { event.into() }, step);
    }

    fn last_hold(&mut self, step: &Step) {
        let (lock, holder) = (lock(step), holder(&step.stack));
        self.note_site(step);
        self.what.insert(match &holder {
            Some(holder) if lock.starts_with(UNNAMED) => format!("hold {lock} in {holder}"),
            _ => format!("hold {lock}"),
        });
        self.holders.push(holder);
    }

    /// Which of two accesses came first, and whether it was the read or the write of `x += 1`, is chance.
    fn race(&mut self, finding: &Finding) {
        // Of three holds, the first only shows that the variables belong together.
        let scenes = finding.witness.iter().rev().take(2);
        for step in scenes.filter_map(|scene| scene.steps.last()) {
            let variable = text(step, "variable").filter(|_| step.args.contains_key("access"));
            self.sites.extend(variable.map(fingerprint));
            self.add(variable.map_or_else(|| step.event.clone(), |name| format!("use {}", names::data(name))), step);
        }
    }

    /// The other events of a witness may only have happened to come before, so they have no part in the fingerprint.
    fn events(&mut self, finding: &Finding) {
        let mut own = finding.steps().filter(|step| step.event != "startup" && step.event != "shutdown");
        let is_at_end =
            finding.event_index.is_none() || finding.steps().last().is_some_and(|it| it.event == "shutdown");
        let culprit = if is_at_end { own.next() } else { own.next_back() };
        self.what.extend(is_at_end.then(|| "the end".into()));
        if finding.in_trace.is_none() {
            // Two faults may end at one call, as when two functions close what a third then closes again.
            own.next_back().filter(|_| !is_at_end).into_iter().for_each(|before| self.note_site(before));
            return culprit.into_iter().for_each(|step| self.add(step.event.clone(), step));
        }
        // With no code to go by, names tell faults apart. What has a digit may be a descriptor, an address or an id.
        self.what.extend(culprit.map(|step| step.event.clone()));
        for (variable, value) in &finding.bindings {
            let name = value.as_str().filter(|text| !text.contains(|it: char| it.is_ascii_digit()));
            self.what.extend(name.map(|name| format!("{variable} = {name}")));
        }
    }

    /// In a RAPID trace, a lock's class is its name, and a location is like a line.
    fn operation_of_trace(&mut self, step: &Step) {
        let [held, wanted] = ["holds", "l"].map(|name| text(step, name));
        self.sites.insert(fingerprint(text(step, "location")));
        let wanted = names::data(wanted.unwrap_or(UNNAMED));
        self.what.insert(match held {
            Some(held) => format!("{} then {wanted}", names::data(held)),
            None => format!("{} {wanted}", step.event),
        });
    }

    fn add(&mut self, deed: String, step: &Step) {
        self.note_site(step);
        self.what.insert(match step.stack.focused() {
            Some(frame) => format!("{deed} in {}", names::code(frame)),
            None => deed,
        });
    }

    fn note_site(&mut self, step: &Step) {
        self.sites.insert(fingerprint((text(step, "class"), step.stack.focused().map(site))));
    }
}

pub fn text<'a>(step: &'a Step, argument: &str) -> Option<&'a str> {
    step.args.get(argument).and_then(Value::as_str)
}

/// A property of a spec may have the name of one of these, but not their events.
pub fn lock_fault(finding: &Finding) -> Option<LockProperty> {
    let is_operation =
        |step: &Step| step.recorded.is_none() || text(step, "location").is_some() && text(step, "l").is_some();
    finding.lock_property().filter(|_| finding.steps().all(is_operation))
}

fn lock(step: &Step) -> String {
    let name = text(step, "class").map_or_else(|| UNNAMED.into(), names::data);
    if step.event == "acquire_shared" { name + " (shared)" } else { name }
}

fn holder(stack: &Stack) -> Option<String> {
    stack.focused().filter(|frame| frame.function.is_some() && !is_vague(stack)).map(names::code)
}

fn site(frame: &Frame) -> u64 {
    match &frame.location {
        Ok(at) => fingerprint((without_dots(&at.file), at.line, at.column)),
        Err(_) => fingerprint((names::code(frame), frame.address.module.is_some().then_some(frame.address.offset))),
    }
}
