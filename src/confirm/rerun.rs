//! Hears one rerun: hands the waits at the cycle to the rendezvous, and looks for the deadlock.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use agent::{
    Batch, DeadlockDetector, Event, Held, Inspector, Lookout, Notice, Observer, Pause, Process, ProcessObserver,
    Stacks, ThreadId, Tid, Totals, Waiter,
};
use foldhash::HashMap;
use language::spec::Spec;

use super::rendezvous::{Rendezvous, Request};
use super::target::{Fit, Target};
use crate::mutex::lock;
use crate::report::{LockFinding, LockProblem, Stuck, ThreadRef};

/// Between two looks. The program may have only a moment left to live.
const REST: Duration = Duration::from_millis(40);

#[derive(Clone)]
pub struct Rerun {
    target: Arc<Target>,
    /// How closely a wait must fit for its thread to be held up.
    fit: Fit,
    detector: Arc<DeadlockDetector>,
    rendezvous: Arc<Mutex<Rendezvous>>,
    deadlock: Arc<Mutex<Option<LockFinding>>>,
}

/// Hears one process.
struct RerunProcess {
    rerun: Rerun,
    program: u64,
    lookout: Lookout,
    tids: HashMap<ThreadId, Tid>,
    /// The waits whose pauses are yet to come, and whether each fits well enough to be held up.
    requests: HashMap<ThreadId, (Request, bool)>,
}

impl Rerun {
    pub fn new(spec: &Spec, target: Arc<Target>, fit: Fit, delay: Duration) -> Self {
        let detector = Arc::new(DeadlockDetector::new(spec.locks.iter().map(|lock| &lock.name), REST));
        let rendezvous = Arc::new(Mutex::new(Rendezvous::new(target.edges(), delay)));
        Self { target, fit, detector, rendezvous, deadlock: Arc::default() }
    }

    pub fn has_hung(&self) -> bool {
        lock(&self.deadlock).is_some()
    }

    pub fn take_deadlock(&self) -> Option<LockFinding> {
        lock(&self.deadlock).take()
    }
}

impl Observer for Rerun {
    fn process_started(&self, process: &Process) -> Box<dyn ProcessObserver> {
        let lookout = Lookout::new(&self.detector, process.pid, Instant::now());
        let program = lock(&self.rendezvous).new_program();
        Box::new(RerunProcess {
            rerun: self.clone(),
            program,
            lookout,
            tids: HashMap::default(),
            requests: HashMap::default(),
        })
    }

    // The first run has told of these.
    fn events(&self, _: &Batch, _: &Stacks) {}
    fn notice(&self, _: Notice) {}
}

impl RerunProcess {
    /// `firsts` are the holds with which an edge may begin.
    fn note_wait(&mut self, process: &Process, thread: ThreadId, request: Request, firsts: &[Held], stack: &[u64]) {
        let fits =
            firsts.iter().flat_map(|first| self.rerun.target.fits(&process.layout, [first, &request.wanted], stack));
        let (edges, fits): (Vec<_>, Vec<_>) = fits.unzip();
        if let Some(best) = fits.into_iter().max() {
            self.requests.insert(thread, (Request { edges, ..request }, best >= self.rerun.fit));
        }
    }
}

impl ProcessObserver for RerunProcess {
    fn inspect_with(&mut self, inspector: Inspector) {
        self.lookout.inspect_with(inspector);
    }

    fn event(&mut self, process: &Process, thread: ThreadId, event: Event<'_>) {
        let program = self.program;
        let request = |wanted, held: &[Held]| Request { program, edges: Vec::new(), wanted, held: held.into() };
        match event {
            Event::ThreadStarted { tid } => _ = self.tids.insert(thread, tid),
            Event::ThreadEnded { .. } => {
                self.tids
                    .remove(&thread)
                    .inspect(|&tid| lock(&self.rerun.rendezvous).forget_thread((process.pid, tid)));
            }
            Event::Dependency { wanted, held, stack } => {
                self.note_wait(process, thread, request(wanted, held), held, stack)
            }
            // A writer is in a cycle by waiting alone.
            Event::Queued { wanted, held, stack } => {
                self.note_wait(process, thread, request(wanted, held), &[held, &[wanted]].concat(), stack);
            }
            _ => {}
        }
    }

    fn pause(&mut self, process: &Process, thread: ThreadId, pause: Pause) {
        if let Some(((request, is_held_up), &tid)) = self.requests.remove(&thread).zip(self.tids.get(&thread)) {
            lock(&self.rerun.rendezvous).enter((process.pid, tid), request, is_held_up.then_some(pause));
        }
    }

    fn caught_up(&mut self, process: &Process) {
        lock(&self.rerun.rendezvous).tick();
        let deadlocks = self.lookout.glance(process).unwrap_or_default().deadlocks;
        for deadlock in deadlocks.into_iter().filter(|it| lock(&self.rerun.rendezvous).is_met_by(&it.waiters)) {
            let stuck = |waiter: Waiter| {
                Stuck::new(ThreadRef { number: waiter.rank, tid: Some(waiter.tid), name: waiter.name.clone() }, waiter)
            };
            let problem = LockProblem::Deadlock(deadlock.waiters.into_iter().map(stuck).collect());
            lock(&self.rerun.deadlock).get_or_insert(LockFinding::new(process, problem));
        }
    }

    fn ended(self: Box<Self>, _: &Process, _: Totals) {
        lock(&self.rerun.rendezvous).forget_program(self.program);
    }
}
