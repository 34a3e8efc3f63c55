//! Serves one family: hands its events to the observer, and notices its processes start and end.

mod asker;
mod births;
mod held;
mod inbox;
mod requests;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

use abi::arena::Header;
use abi::own_calls::OwnCalls;
use abi::record::{Head, Kind};
pub use asker::{Asker, Pause};
use births::Births;
use foldhash::HashMap;
pub use held::HeldThread;
pub use inbox::Inbox;

use super::drain::Drain;
use super::inject::Runtime;
use super::install::Installed;
use super::tasks;
use crate::collect::Record;
use crate::collect::collector::Collector;
use crate::collect::records::{Decoder, Malformed};
use crate::collect::unwind::Unwinder;
use crate::error::Unwatchable;
use crate::launch::Kept;
use crate::life::Life;
use crate::run::Run;
use crate::sys::futex;
use crate::{Event, Inspector, Layout, Pid, Process, ProcessObserver, Progress, ThreadId, Tid, Totals};

/// How long an event or the end of a process may go unnoticed.
const TICK: Duration = Duration::from_millis(50);
/// Likewise, if a seccomp filter keeps the program from waking the agent.
const SHORT_TICK: Duration = Duration::from_micros(500);
/// How long it stays awake after a verdict. Another request is likely, and waking up takes longer than judging.
const SPIN: Duration = Duration::from_micros(30);
/// How long a family that has no process left waits for a child that has yet to announce itself.
const LINGER: Duration = Duration::from_secs(10);

/// A set of modules, and the number by which the runtime knows it.
#[derive(Clone)]
struct Snapshot {
    number: u32,
    layout: Arc<Layout>,
    installed: Arc<Installed>,
}

struct Member {
    process: Process,
    /// The pid that it knows itself by.
    own_id: Pid,
    observer: Box<dyn ProcessObserver>,
    life: Life,
    modules: Snapshot,
    /// The room that it was told to map, and how often that has failed.
    mapping: (Range<u64>, u32),
    /// Whether it has yet to be told that a module has gone.
    has_unloaded: bool,
}

pub struct Family<'a> {
    run: &'a Arc<Run>,
    inbox: &'a Arc<Inbox>,
    runtime: Runtime,
    /// By serial number.
    members: HashMap<u32, Member>,
    births: Births,
    /// Newest first, and never empty.
    recent: VecDeque<Snapshot>,
    decoder: Decoder,
    collector: Collector<'a>,
    /// How many of the arena's lost events a process has been charged with.
    lost: u64,
    /// The acquisitions of the processes whose rings have been freed.
    freed: u64,
    /// What the observer has been told so far.
    progress: Progress,
    /// How many dropped events a gap has been told for.
    dropped: u64,
    /// Whether the first process has started. All others are copies.
    has_begun: bool,
    /// Whether a thread has asked for a verdict in this pass.
    has_held: bool,
    /// Whether it has been told that a seccomp filter hides something.
    has_missed: bool,
}

impl<'a> Family<'a> {
    pub fn new(run: &'a Arc<Run>, inbox: &'a Arc<Inbox>, runtime: Runtime, installed: Installed) -> Self {
        let first = Snapshot { number: 0, layout: Arc::new(installed.layout()), installed: Arc::new(installed) };
        let decoder = Decoder::new(run.catalog.plan().lock_kinds());
        let collector = Collector::new(run, &inbox.arena.header().lost);
        let mut births = Births::default();
        if !runtime.was_running {
            births.expect(Pid(runtime.first.0));
        }
        Self {
            run,
            inbox,
            runtime,
            members: HashMap::default(),
            births,
            recent: [first].into(),
            decoder,
            collector,
            lost: 0,
            freed: 0,
            progress: Progress::default(),
            dropped: 0,
            has_begun: false,
            has_held: false,
            has_missed: false,
        }
    }

    pub fn serve(mut self) {
        let header = self.inbox.arena.header();
        header.pauses.store(self.run.pauses.into(), Relaxed);
        self.run.meter.iter().for_each(|meter| meter.publish(&header.tallies));
        let mut drain = Drain::new(&self.inbox.arena);
        let (mut last_tick, mut last_member) = (Instant::now(), Instant::now());
        loop {
            // What is learnt before a pass can be acted on after it, when all earlier events are in.
            header.doorbell.0.store(0, SeqCst);
            let finishing = self.inbox.is_finishing();
            if finishing {
                // A short-lived process may be unheard of so far, and must not seem to outlive the run.
                self.collect(&mut drain);
            }
            let is_tick = last_tick.elapsed() >= TICK;
            let mut ended = if is_tick || finishing { self.ended() } else { Vec::new() };
            let unheard_of = if is_tick { self.births.ended() } else { Vec::new() };
            let forks_pending = header.forks_pending.load(SeqCst);
            if self.run.kept.is_some() {
                self.inbox.arena.ration_rings();
            }
            // The program has written over that sign, and so drops what it has no room for.
            if !header.agent_is_alive() {
                header.lost.fetch_max(1, Relaxed);
            }
            let now = self.run.outlet.now();
            let dropped = header.dropped_events.load(SeqCst);
            self.collect(&mut drain);
            // In another pid namespace an id means another process.
            if self.run.has_pid_namespaces.load(Relaxed) {
                self.births.forget_ids();
            }
            self.births.give_up(unheard_of);
            self.tell_gap(dropped);
            self.tell_missed_call();
            if finishing {
                self.members.values().for_each(|member| self.run.note_survivor(member.process.pid));
                self.collector.run_ended(&ended);
                ended = self.members.keys().copied().collect();
            }
            self.collector.hand_in(now);
            let has_held = std::mem::take(&mut self.has_held);
            if has_held {
                self.collector.hurry_others();
            }
            let rings = drain.rings_of(&ended);
            ended.into_iter().for_each(|serial| self.end(serial, &rings[&serial], &mut drain));
            if (is_tick || self.members.is_empty()) && self.run.observer.follows_progress() {
                self.tell_progress(&drain);
            }
            if let Some(meter) = self.run.meter.as_ref().filter(|_| is_tick || self.members.is_empty()) {
                meter.exchange(&header.tallies);
            }
            if is_tick {
                self.members.values_mut().for_each(|member| member.observer.caught_up(&member.process));
                last_tick = Instant::now();
            }
            if !self.members.is_empty() {
                last_member = last_tick;
            } else if finishing || !self.births.awaits_any_of(forks_pending) || last_member.elapsed() > LINGER {
                self.admit_silence();
                if self.run.catalog.plan().attaches() {
                    self.inbox.arena.discard_rings();
                }
                return;
            }
            let spin_until = has_held.then(|| Instant::now() + SPIN);
            while spin_until.is_some_and(|until| header.doorbell.0.load(Relaxed) == 0 && Instant::now() < until) {
                std::hint::spin_loop();
            }
            let is_mute = header.confinement.is_mute.load(Relaxed) != 0;
            futex::wait(
                &header.doorbell.0,
                0,
                if is_mute { SHORT_TICK } else { TICK.saturating_sub(last_tick.elapsed()) },
            );
        }
    }

    /// A program that finds no room for its first ring can say nothing but that.
    fn admit_silence(&self) {
        if !self.has_begun && self.all_lost() > 0 {
            let reason = Unwatchable::Resources(std::io::Error::other("no memory can be mapped for its events"));
            self.run.unentered(self.runtime.first, self.runtime.program.clone(), &reason, reason.help());
        }
    }

    fn tell_missed_call(&mut self) {
        let missed = OwnCalls(self.inbox.arena.header().confinement.missed.load(Relaxed)).iter().next();
        if let Some(reason) =
            missed.filter(|_| !std::mem::replace(&mut self.has_missed, true)).map(Unwatchable::Filtered)
        {
            self.run.partly_watched(Pid(self.runtime.first.0), &self.runtime.program, &reason, reason.help());
        }
    }

    fn collect(&mut self, drain: &mut Drain) {
        let header = self.inbox.arena.header();
        drain.pass(|run| {
            while let Some(record) = run.next_if(Head::decode) {
                let is_event = record.head.kind == Kind::Event;
                if if is_event { self.collector.events(record, run) } else { self.handle(&record) }.is_err() {
                    header.lost.fetch_add(1, Relaxed);
                }
            }
        });
    }

    fn tell_gap(&mut self, dropped: u64) {
        if dropped > self.dropped {
            self.collector.gap(dropped - std::mem::replace(&mut self.dropped, dropped));
        }
    }

    fn ended(&self) -> Vec<u32> {
        let replaced = self.inbox.take_replaced();
        let has_ended = |member: &Member| replaced.contains(&member.process.pid) || member.life.has_ended();
        self.members.iter().filter(|(_, member)| has_ended(member)).map(|(&serial, _)| serial).collect()
    }

    fn all_lost(&self) -> u64 {
        let Header { lost, dropped_events, dropped_records, .. } = self.inbox.arena.header();
        [lost, dropped_events, dropped_records].map(|it| it.load(Relaxed)).into_iter().fold(0, u64::saturating_add)
    }

    fn tell_progress(&mut self, drain: &Drain) {
        let acquisitions = drain.all_acquisitions(self.run.catalog.plan().lock_kinds()).saturating_add(self.freed);
        let total = Progress { acquisitions, lost: self.all_lost() };
        self.run.observer.progress(self.progress.advance_to(total));
    }

    fn end(&mut self, serial: u32, rings: &[usize], drain: &mut Drain) {
        let Some(member) = self.members.remove(&serial) else { return };
        let lost = self.all_lost();
        let lost = lost.saturating_sub(std::mem::replace(&mut self.lost, lost));
        let totals = Totals::new(drain.acquisitions(rings, self.run.catalog.plan().lock_kinds()), lost);
        let acquisitions = totals.acquisitions;
        self.collector.process_ended(serial);
        self.run.kept.iter().for_each(|kept| kept.ended(member.process.pid));
        member.observer.ended(&member.process, totals);
        // A process that outlives the run still writes to its rings.
        if !self.inbox.is_finishing() {
            drain.free(rings);
            self.freed = self.freed.saturating_add(acquisitions);
        }
    }

    fn handle(&mut self, record: &Record) -> Result<(), Malformed> {
        match (record.head.kind, record.words) {
            (Kind::ProcessStarted, &[pid, parent, layout, time]) => {
                // Only a parent outside its pid namespace has no id for a process.
                let is_kept = |kept: &Kept| !self.has_begun && self.runtime.first == kept.pid.leader();
                self.run
                    .has_pid_namespaces
                    .fetch_or(parent == 0 && !self.run.kept.as_ref().is_some_and(is_kept), Relaxed);
                self.start(record, Pid(pid as i32), layout as u32, time);
                self.offer_handle(record, Pid(pid as i32));
            }
            (Kind::ChildBorn, &[pid]) => self.births.expect(Pid(pid as i32)),
            (Kind::EventGap, &[dropped]) => self.tell_gap(dropped),
            (Kind::WentOn, &[is_exec]) => self.went_on(record, is_exec != 0)?,
            (Kind::Pause, []) => {
                let pause = Pause { _asker: Asker::new(self.inbox, record.ring) };
                let Member { process, observer, .. } = self.members.get_mut(&record.process).ok_or(Malformed)?;
                observer.pause(process, ThreadId(record.head.thread), pause);
            }
            (Kind::Exiting, &[tid]) => self.hold_exit(record, Tid(tid as i32)),
            (Kind::HeldEvent, _) => self.collector.held_event(record)?,
            (Kind::Verdict | Kind::Unheld, _) => self.end_group(record)?,
            (Kind::Text, _) => self.collector.text(record)?,
            (Kind::Holds, _) => self.collector.holds(record),
            (Kind::Stack, _) => self.collector.stack(record)?,
            (Kind::Forked, &[ticket]) => {
                let Member { process, own_id, observer, .. } =
                    self.members.get_mut(&record.process).ok_or(Malformed)?;
                let event = Event::Forked { ticket, child: process.pid, known_as: *own_id };
                observer.event(process, ThreadId(record.head.thread), event);
            }
            (Kind::ReturnAddress | Kind::ModulesChanged | Kind::Exec | Kind::Unwind | Kind::Mappings, _) => {
                self.answer(record)?
            }
            (Kind::ThreadStarted, &[_, pid, _]) => {
                self.observe(record)?;
                // A child of `vfork` is a process of its own.
                if self.members.get(&record.process).is_some_and(|member| member.own_id.0 != pid as i32) {
                    self.offer_handle(record, Pid(pid as i32));
                }
            }
            _ => self.observe(record)?,
        }
        Ok(())
    }

    fn observe(&mut self, record: &Record) -> Result<(), Malformed> {
        let Member { process, own_id, observer, modules, .. } =
            self.members.get_mut(&record.process).ok_or(Malformed)?;
        let rules = &self.inbox.arena.header().rules;
        let unwinder = Unwinder { layout: &modules.layout, layout_number: modules.number, rules };
        let Some(event) = self.decoder.event(record.head.kind, record.words, &unwinder)? else { return Ok(()) };
        match (event, record.words) {
            (Event::ThreadStarted { tid }, &[_, pid, time]) => {
                let known_as = Pid(pid as i32);
                self.collector.thread_started(record, tid, known_as, time);
                // A child of `vfork` counts as a thread until it runs a program of its own.
                if known_as != *own_id {
                    let child = tasks::pid_of(self.run, &self.runtime, record.process, known_as).unwrap_or(known_as);
                    for event in [Event::Forking { ticket: pid }, Event::Forked { ticket: pid, child, known_as }] {
                        observer.event(process, ThreadId(record.head.thread), event);
                    }
                }
            }
            (Event::ThreadNamed(name), _) => self.collector.thread_named(record, name),
            (Event::ThreadEnded { .. }, _) => self.collector.thread_ended(record),
            _ => {}
        }
        self.collector.threading(record.process, ThreadId(record.head.thread), event);
        observer.event(process, ThreadId(record.head.thread), event);
        Ok(())
    }

    fn start(&mut self, record: &Record, own_id: Pid, layout: u32, time: u64) {
        let serial = record.process;
        let life = Life::of(self.run, &self.runtime, serial, own_id);
        self.births.announce(own_id);
        let mut known = self.recent.iter().chain(self.members.values().map(|member| &member.modules));
        let modules = known.find(|snapshot| snapshot.number == layout).unwrap_or(&self.recent[0]).clone();
        let process = Process {
            pid: life.pid().unwrap_or(own_id),
            program: self.runtime.program.clone(),
            invocation: self.runtime.invocation.clone(),
            layout: modules.layout.clone(),
            was_running: self.runtime.was_running,
        };
        self.collector.process_started(record, own_id, &process, std::mem::replace(&mut self.has_begun, true), time);
        if self.runtime.was_running && serial == 1 {
            self.collector.modules_changed(serial, &process, modules.sites());
        }
        self.members.entry(serial).or_insert_with(|| {
            self.run.kept.iter().for_each(|kept| kept.started(process.pid));
            let mut observer = self.run.observer.process_started(&process);
            observer.inspect_with(Inspector::of_runtime(self.run, self.runtime.base));
            Member { observer, process, own_id, life, modules, mapping: (0..0, 0), has_unloaded: false }
        });
    }
}
