//! Exports what threads did to locks. A recording has that in order but with no times, which would slow every lock.

use std::sync::Arc;

use agent::{Awaited, Layout};
use foldhash::HashMap;
use serde_json::{Map, Value};

use super::events::whereabouts;
use super::tracks::{Place, Tracks};
use crate::locks::classes::{Sighting, classify};
use crate::recording::items::{Item, Step};
use crate::recording::{Blocked, Damage, LockEvent, Visit};
use crate::report::{Resolver, focus};

/// The least nanoseconds from one step to the next.
const PACE: u64 = 1000;
const UNTIMED: &str = "not recorded; only the order of these steps is";

#[derive(Default)]
pub struct Locks {
    processes: HashMap<u32, Process>,
    /// Where the last step was put.
    time: u64,
}

struct Process {
    pid: i32,
    layout: Arc<Layout>,
    /// By the number that steps give a thread.
    threads: HashMap<u32, Thread>,
}

#[derive(Default)]
struct Thread {
    tid: Option<i32>,
    /// Where its last hold ends, and its last wait.
    timed: [u64; 2],
}

/// Writes one step.
struct Pen<'a> {
    tracks: &'a mut Tracks,
    resolver: &'a mut Resolver,
    time: u64,
}

impl Locks {
    pub fn add(&mut self, visit: Visit<'_>, tracks: &mut Tracks, resolver: &mut Resolver) -> Result<(), Damage> {
        let Visit { item: Item::Process(number, step), time, modules, .. } = visit else { return Ok(()) };
        if let Step::Started { pid, program, layout } | Step::Attached { pid, program, layout } = &step {
            tracks.name(Place::Process(*pid), &program.path()?.file_name().unwrap_or_default().to_string_lossy());
            let (layout, threads) = (modules.layout(layout)?, HashMap::default());
            self.processes.insert(number, Process { pid: *pid, layout, threads });
            return Ok(());
        }
        let process = self.processes.get_mut(&number).ok_or("it names a process that is not running")?;
        if let Step::Event(.., (_, names)) | Step::CaughtUp((_, names)) | Step::Counted { asides: (_, names), .. } =
            &step
        {
            for (thread, name) in names.iter().filter(|(thread, _)| process.threads.contains_key(thread)) {
                tracks.name(process.place(*thread), name);
            }
        }
        if matches!(step, Step::Event(..) | Step::Deadlock(_) | Step::Hang(_)) {
            self.time = time.max(self.time.saturating_add(PACE));
        }
        let mut pen = Pen { tracks, resolver, time: self.time };
        match step {
            Step::Layout(layout) => process.layout = modules.layout(&layout)?,
            Step::Event(thread, event, _) => process.event(thread, &event, &mut pen),
            Step::Deadlock(waiters) => {
                let pid = agent::Pid(process.pid);
                return self.hang(waiters.into_iter().map(|waiter| waiter.of_process(pid)).collect(), &mut pen);
            }
            Step::Hang(waiters) => return self.hang(waiters, &mut pen),
            Step::Ended { .. } | Step::Counted { .. } => _ = self.processes.remove(&number),
            _ => {}
        }
        Ok(())
    }

    fn hang(&self, waiters: Vec<Blocked>, pen: &mut Pen<'_>) -> Result<(), Damage> {
        for waiter in waiters {
            let process = self.processes.values().find(|process| process.pid == waiter.pid);
            let waiter = waiter.restore(process.map(|it| Arc::clone(&it.layout)).unwrap_or_default())?;
            let wanted = match &waiter.awaits {
                Awaited::Lock { address, .. } | Awaited::Barrier(address) => {
                    pen.lock(&waiter.layout, *address, &waiter.stack)
                }
                Awaited::File { path, .. } => path.display().to_string(),
                Awaited::End => "a thread to end".into(),
                Awaited::Refused => "a mutex".into(),
            };
            let place = Place::Thread(waiter.pid.0, waiter.tid.0);
            waiter.name.iter().for_each(|name| pen.tracks.name(place, name));
            pen.mark(place, &format!("hangs, waiting for {wanted}"), (&waiter.layout, &waiter.stack));
        }
        Ok(())
    }
}

impl Process {
    fn place(&self, thread: u32) -> Place {
        Place::Thread(self.pid, self.threads.get(&thread).and_then(|it| it.tid).unwrap_or(self.pid))
    }

    fn event(&mut self, thread: u32, event: &LockEvent, pen: &mut Pen<'_>) {
        if let LockEvent::ThreadStarted { tid } = *event {
            self.threads.entry(thread).or_default().tid = Some(tid);
        }
        let (place, layout) = (self.place(thread), &*self.layout);
        let (name, stack): (String, &[u64]) = match event {
            LockEvent::ThreadNamed(name) => return pen.tracks.name(place, &String::from_utf8_lossy(name)),
            LockEvent::ThreadStarted { .. } => ("is first seen".into(), &[]),
            LockEvent::Spawned { .. } => ("creates a thread".into(), &[]),
            LockEvent::Joined { .. } => ("joins a thread".into(), &[]),
            LockEvent::Departed { barrier: probes::BARRIER_COMPLETION } => ("begins to complete a phase".into(), &[]),
            LockEvent::Arrived { barrier: probes::BARRIER_COMPLETION } => ("has completed the phase".into(), &[]),
            LockEvent::Arrived { barrier } => (format!("arrives at {}", pen.lock(layout, *barrier, &[])), &[]),
            LockEvent::Departed { barrier } => (format!("leaves {}", pen.lock(layout, *barrier, &[])), &[]),
            LockEvent::Forked { child, .. } => (format!("forks process {}", child), &[]),
            LockEvent::Awaited { child } => (format!("has waited for process {child}"), &[]),
            LockEvent::Gap => ("lock events are missing".into(), &[]),
            LockEvent::ThreadEnded { held, .. } => {
                self.threads.remove(&thread);
                (format!("ends{}", pen.holding(layout, held)), &[])
            }
            LockEvent::Dependency { wanted: ((address, ..), shared, site), held, stack } => {
                let stack = if stack.is_empty() { std::slice::from_ref(site) } else { stack };
                let (verb, lock) = (if *shared { "reads" } else { "takes" }, pen.lock(layout, *address, stack));
                (format!("{verb} {lock}{}", pen.holding(layout, held)), stack)
            }
            LockEvent::LockCreated { address, site, .. } => {
                let stack = std::slice::from_ref(site);
                (format!("creates {}", pen.lock(layout, *address, stack)), stack)
            }
            LockEvent::LockDestroyed { address, .. } => (format!("destroys {}", pen.lock(layout, *address, &[])), &[]),
            LockEvent::Misuse { is_destroyed, lock: (address, ..), stack, .. } => {
                let lock = pen.lock(layout, *address, stack);
                let (verb, fault) =
                    if *is_destroyed { ("destroys", "is held") } else { ("unlocks", "it does not hold") };
                (format!("{verb} {lock}, which {fault}"), stack)
            }
            &LockEvent::Timed { is_wait, nanoseconds, held: ((address, ..), _, site), ref stack } => {
                let end = &mut self.threads.entry(thread).or_default().timed[usize::from(is_wait)];
                let start = std::mem::replace(end, end.saturating_add(nanoseconds));
                let stack = if is_wait { stack } else { std::slice::from_ref(&site) };
                let (category, verb) = if is_wait { ("wait", "waits for") } else { ("hold", "holds") };
                let name = format!("{verb} {} (laid end to end)", pen.lock(layout, address, stack));
                let args = pen.args((layout, stack), "not recorded; only the length is");
                return pen.tracks.loose_span(place, (start, *end), (category, &name), &args);
            }
            _ => return,
        };
        pen.mark(place, &name, (layout, stack));
    }
}

impl Pen<'_> {
    fn mark(&mut self, place: Place, name: &str, at: (&Layout, &[u64])) {
        let args = self.args(at, UNTIMED);
        self.tracks.mark(place, self.time, ("lock", name), &args);
    }

    fn args(&mut self, (layout, stack): (&Layout, &[u64]), time: &str) -> Value {
        let site = whereabouts(&focus(self.resolver.frames(layout, stack)));
        Map::from_iter(site.into_iter().chain([("time".into(), time.into())])).into()
    }

    /// Its variable, or else its address after its class.
    fn lock(&mut self, layout: &Layout, address: u64, stack: &[u64]) -> String {
        self.resolver.data(layout, address).1.map(|name| name.to_string()).unwrap_or_else(|| {
            let class = classify(self.resolver, layout, Sighting { address, created_at: None, stack });
            class.map_or_else(|| format!("{address:#x}"), |class| format!("{} at {address:#x}", class.name))
        })
    }

    fn holding(&mut self, layout: &Layout, held: &[((u64, u32, u16), bool, u64)]) -> String {
        const MOST_NAMED: usize = 4;
        let newest = held.iter().rev().take(MOST_NAMED).rev();
        let names = Vec::from_iter(newest.map(|&((address, ..), _, site)| self.lock(layout, address, &[site])));
        match held.len() {
            0 => String::new(),
            1..=MOST_NAMED => format!(", holding {}", names.join(", ")),
            all => format!(", holding {} and {} more", names.join(", "), all - MOST_NAMED),
        }
    }
}
