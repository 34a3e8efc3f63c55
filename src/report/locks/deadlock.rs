//! Explains `deadlock`.

use std::fmt;
use std::mem::discriminant;

use agent::{Awaited, Blocker, Taking, Waiter};
use serde_json::{Map, Value};

use super::{NamedLock, Process, list, mode};
use crate::locks::LockProperty;
use crate::report::call_site::{CallSite, focus, focus_pair};
use crate::report::finding::{Finding, Scene, Stack, Step};
use crate::report::repeats::{fingerprint, fingerprint_of_set};
use crate::report::{LockRef, Stuck, ThreadRef};

/// What a thread waits for, as far as that has a name.
enum Named<'a> {
    Lock(NamedLock<'a>),
    File(String),
    Barrier(NamedLock<'a>),
    Nothing,
}

impl<'a> Process<'a> {
    /// With what it has in common with the same deadlock in another process.
    pub(super) fn deadlock(&mut self, threads: &'a [Stuck]) -> (u64, Finding) {
        let wanted = Vec::from_iter(threads.iter().map(|stuck| self.wanted(stuck)));
        let count = threads.len();
        let before = |place: usize| (place + count - 1) % count;
        let is_held = |place: usize| threads[place].waiter.blocker != Blocker::Writer;
        let locks = (0..count).map(before).filter(|&place| is_held(place)).map(|place| &wanted[place]);
        let locks = Vec::from_iter(locks.filter(|named| named.value().is_some()));
        let (message, help) = headline(threads, &wanted, &locks);
        let mut finding = Finding::of_locks(LockProperty::Deadlock, message);
        finding.set_cycle(locks.iter().filter_map(|lock| lock.value()).collect());
        finding.help = Some(help.into());

        let has_other_processes = threads.iter().any(|stuck| stuck.waiter.pid != threads[0].waiter.pid);
        let (mut places, has_holds) = (Vec::new(), threads.iter().any(|it| taking_of(it.waiter.blocker).is_some()));
        for (place, stuck) in threads.iter().enumerate() {
            self.layout = &stuck.waiter.layout;
            let (thread, waiter) = (&stuck.thread, &stuck.waiter);
            let (held, blocker) = (&wanted[before(place)], threads[before(place)].waiter.blocker);
            let next = &threads[(place + 1) % count].thread;
            let (wait, mut step) = wanted[place].wait(stuck, next, self.stack(&waiter.stack));
            let sites = self.sites(taking_of(blocker), &waiter.stack, has_holds);
            places.push(fingerprint((sites, &step.event, discriminant(&blocker), wanted[place].class())));
            let (mut holds, mut steps) = (String::new(), Vec::new());
            match (blocker, held) {
                (Blocker::Next(taking), Named::Lock(_) | Named::File(_)) => {
                    step.args.extend(held.argument().map(|(_, value)| ("holds".into(), value.into())));
                    holds = format!(" holds {held}{} and", mode(taking.is_some_and(|taking| taking.shared)));
                    steps.extend(taking.map(|taking| self.taking(held, Some(thread), taking)));
                }
                (Blocker::Gone(Some(taking)), _) => {
                    let steps = vec![self.taking(held, None, taking)];
                    finding.witness.push(Scene { heading: format!("a thread that is gone holds {held}"), steps });
                }
                _ => {}
            }
            steps.push(step);
            let process = if has_other_processes { format!(" of process {}", waiter.pid.0) } else { String::new() };
            finding
                .witness
                .push(Scene { heading: format!("{thread} (tid {}){process}{holds} {wait}", waiter.tid.0), steps });
        }
        (fingerprint(("deadlock", fingerprint_of_set(places))), finding)
    }

    /// Where a thread took its lock and where it waits, as for a cycle. If no hold of the deadlock is known, a wrapper
    /// cannot be told from the code that uses it, so the caller counts too.
    fn sites(&mut self, taking: Option<Taking>, stack: &[u64], has_holds: bool) -> u64 {
        let held = self.resolver.frames(self.layout, taking.map(|taking| taking.site).as_slice());
        let (held, mut wanted) = focus_pair(held, self.resolver.frames(self.layout, stack));
        if taking.is_none() {
            wanted = focus(wanted.frames);
        }
        let caller = wanted.callers().next().filter(|_| !has_holds).map(CallSite::of_frame);
        fingerprint((CallSite::of(&held), CallSite::of(&wanted), caller))
    }

    fn wanted(&mut self, stuck: &'a Stuck) -> Named<'a> {
        self.layout = &stuck.waiter.layout;
        match (&stuck.waiter.awaits, &stuck.object) {
            (Awaited::File { path, .. }, _) => Named::File(path.display().to_string()),
            (Awaited::Barrier(_), Some(barrier)) => Named::Barrier(self.lock(barrier)),
            (_, Some(lock)) => Named::Lock(self.lock_at(lock, &stuck.waiter.stack)),
            (_, None) => Named::Nothing,
        }
    }

    fn taking(&mut self, lock: &Named, thread: Option<&ThreadRef>, Taking { site, shared }: Taking) -> Step {
        lock.step(Step::HOLDS, thread, format!("takes {lock}{}", mode(shared)), self.stack(&[site]))
    }
}

impl Stuck {
    pub fn new(thread: ThreadRef, waiter: Waiter) -> Self {
        let object = match &waiter.awaits {
            Awaited::Lock { address, kind, .. } => Some((*address, kind.clone())),
            Awaited::Barrier(address) => Some((*address, "barrier".into())),
            Awaited::File { .. } | Awaited::End | Awaited::Refused => None,
        };
        let object = object.map(|(address, kind)| LockRef { address, kind, created_at: None, whereabouts: None });
        Self { thread, object, waiter }
    }
}

fn taking_of(blocker: Blocker) -> Option<Taking> {
    if let Blocker::Next(taking) | Blocker::Gone(taking) = blocker { taking } else { None }
}

/// The message, and the help.
fn headline(threads: &[Stuck], wanted: &[Named], locks: &[&Named]) -> (String, &'static str) {
    let (named, count, first) = (list(locks.iter()), threads.len(), &threads[0].thread);
    let has = |is_it: fn(&Awaited) -> bool| threads.iter().any(|stuck| is_it(&stuck.waiter.awaits));
    let alone = |wait: String| format!("{first} has hung, waiting {wait}");
    match (threads, &wanted[0]) {
        ([_], Named::Barrier(barrier)) => (
            alone(format!("at {barrier}, which no other thread can reach")),
            "make the barrier's count the number of threads that come to it",
        ),
        ([only], Named::Nothing) if only.waiter.awaits == Awaited::Refused => (
            alone("for a mutex that the kernel has refused it as a deadlock".into()),
            "take the priority-inheriting mutexes in one order everywhere, and none twice",
        ),
        ([_], Named::Nothing) => (alone("for itself".into()), "have another join it"),
        ([only], _) if matches!(only.waiter.blocker, Blocker::Gone(_)) => (
            alone(format!("for {named}, whose owner has ended or was left behind by a fork")),
            "release it before a thread ends, and hold it across each `fork` with `pthread_atfork`",
        ),
        ([_], Named::File(_)) => (
            alone(format!("for {named}, which its process holds through another descriptor")),
            "lock it through one descriptor",
        ),
        ([_], _) => {
            (alone(format!("for {named}, which it holds")), "release it before taking it again, or make it recursive")
        }
        _ if locks.is_empty() => {
            (format!("{count} threads have hung, each waiting for another to end"), "have one join the others")
        }
        _ => (
            format!("{count} threads have hung, waiting for each other over {named}"),
            if threads.iter().any(|stuck| stuck.waiter.blocker == Blocker::Writer) {
                "a writer that waits keeps new readers out, so never take a read lock twice, and keep readers to one order"
            } else if has(|awaits| matches!(awaits, Awaited::Barrier(_))) {
                "release a lock before waiting at a barrier for a thread that needs it"
            } else if has(|awaits| *awaits == Awaited::End) {
                "release a lock before joining a thread that needs it"
            } else {
                "take the locks in one order everywhere"
            },
        ),
    }
}

impl Named<'_> {
    fn class(&self) -> Option<u64> {
        if let Self::Lock(named) | Self::Barrier(named) = self { named.class() } else { None }
    }

    /// A lock's name for scripts.
    fn value(&self) -> Option<Value> {
        match self {
            Self::Lock(lock) => Some(lock.value()),
            Self::File(path) => Some(path.as_str().into()),
            Self::Barrier(_) | Self::Nothing => None,
        }
    }

    /// What a thread that wants this does, as a clause and as a step.
    fn wait(&self, Stuck { thread, waiter, .. }: &Stuck, next: &ThreadRef, stack: Stack) -> (String, Step) {
        let shared = matches!(waiter.awaits, Awaited::Lock { shared: true, .. } | Awaited::File { shared: true, .. });
        let acquire = if shared { "acquire_shared" } else { "acquire" };
        let (event, label) = match self {
            Self::Lock(_) | Self::File(_) => (acquire, format!("waits for {self}{}", mode(shared))),
            Self::Barrier(_) => ("arrive", format!("waits at {self}")),
            Self::Nothing if waiter.awaits == Awaited::End => ("join", format!("waits for {next} to end")),
            Self::Nothing => (acquire, "waits for a mutex that the kernel has refused it as a deadlock".into()),
        };
        let behind = if waiter.blocker == Blocker::Writer { format!(", behind {next}") } else { String::new() };
        (format!("{label}{behind}"), self.step(event, Some(thread), label, stack))
    }

    fn argument(&self) -> Option<(&'static str, String)> {
        match self {
            Self::Lock(lock) => Some(("l", format!("{:#x}", lock.raw.address))),
            Self::File(path) => Some(("path", path.clone())),
            Self::Barrier(barrier) => Some(("barrier", format!("{:#x}", barrier.raw.address))),
            Self::Nothing => None,
        }
    }

    fn step(&self, event: &str, thread: Option<&ThreadRef>, label: String, stack: Stack) -> Step {
        if let (Self::Lock(lock), Some(thread)) = (self, thread) {
            return lock.step(event, thread, label, stack);
        }
        let args = Map::from_iter(self.argument().map(|(name, value)| (name.into(), value.into())));
        Step { event: event.into(), thread: thread.cloned(), args, label, stack, recorded: None }
    }
}

impl fmt::Display for Named<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lock(named) | Self::Barrier(named) => named.fmt(formatter),
            Self::File(path) => write!(formatter, "`{path}`"),
            Self::Nothing => Ok(()),
        }
    }
}
