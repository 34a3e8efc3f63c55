//! Hears one rerun: hands the waits at the cycle to the scene, and looks for the deadlock.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use agent::{
    Batch, Event, Held, Inspector, Lookout, Notice, Observer, Pause, Process, ProcessObserver, Stacks, ThreadId, Tid,
    Totals, Waiter, Watchtower,
};
use foldhash::HashMap;
use language::spec::Spec;

use super::scene::{Pose, Scene};
use super::target::{Fit, Target};
use crate::mutex::lock;
use crate::report::{LockFinding, LockProblem, Stuck, ThreadRef};

/// Between two looks. The program may have only a moment left to live.
const REST: Duration = Duration::from_millis(40);

#[derive(Clone)]
pub struct Stage {
    target: Arc<Target>,
    /// How closely a wait must fit for its thread to be held up.
    fit: Fit,
    tower: Arc<Watchtower>,
    scene: Arc<Mutex<Scene>>,
    deadlock: Arc<Mutex<Option<LockFinding>>>,
}

/// Hears one process.
struct Prompter {
    stage: Stage,
    program: u64,
    lookout: Lookout,
    tids: HashMap<ThreadId, Tid>,
    /// The waits whose pauses are yet to come, and whether each fits well enough to be held up.
    poses: HashMap<ThreadId, (Pose, bool)>,
}

impl Stage {
    pub fn new(spec: &Spec, target: Arc<Target>, fit: Fit, delay: Duration) -> Self {
        let tower = Arc::new(Watchtower::new(spec.locks.iter().map(|lock| &lock.name), REST));
        let scene = Arc::new(Mutex::new(Scene::new(target.edges(), delay)));
        Self { target, fit, tower, scene, deadlock: Arc::default() }
    }

    pub fn has_hung(&self) -> bool {
        lock(&self.deadlock).is_some()
    }

    pub fn take_deadlock(&self) -> Option<LockFinding> {
        lock(&self.deadlock).take()
    }
}

impl Observer for Stage {
    fn process_started(&self, process: &Process) -> Box<dyn ProcessObserver> {
        let lookout = Lookout::new(&self.tower, process.pid, Instant::now());
        let program = lock(&self.scene).new_program();
        Box::new(Prompter {
            stage: self.clone(),
            program,
            lookout,
            tids: HashMap::default(),
            poses: HashMap::default(),
        })
    }

    // The first run has told of these.
    fn events(&self, _: &Batch, _: &Stacks) {}
    fn notice(&self, _: Notice) {}
}

impl Prompter {
    /// `firsts` are the holds with which an edge may begin.
    fn note_wait(&mut self, process: &Process, thread: ThreadId, pose: Pose, firsts: &[Held], stack: &[u64]) {
        let fits =
            firsts.iter().flat_map(|first| self.stage.target.fits(&process.layout, [first, &pose.wanted], stack));
        let (edges, fits): (Vec<_>, Vec<_>) = fits.unzip();
        if let Some(best) = fits.into_iter().max() {
            self.poses.insert(thread, (Pose { edges, ..pose }, best >= self.stage.fit));
        }
    }
}

impl ProcessObserver for Prompter {
    fn inspect_with(&mut self, inspector: Inspector) {
        self.lookout.inspect_with(inspector);
    }

    fn event(&mut self, process: &Process, thread: ThreadId, event: Event<'_>) {
        let program = self.program;
        let pose = |wanted, held: &[Held]| Pose { program, edges: Vec::new(), wanted, held: held.into() };
        match event {
            Event::ThreadStarted { tid } => _ = self.tids.insert(thread, tid),
            Event::ThreadEnded { .. } => {
                self.tids.remove(&thread).inspect(|&tid| lock(&self.stage.scene).forget_thread((process.pid, tid)));
            }
            Event::Dependency { wanted, held, stack } => {
                self.note_wait(process, thread, pose(wanted, held), held, stack)
            }
            // A writer is in a cycle by waiting alone.
            Event::Queued { wanted, held, stack } => {
                self.note_wait(process, thread, pose(wanted, held), &[held, &[wanted]].concat(), stack);
            }
            _ => {}
        }
    }

    fn pause(&mut self, process: &Process, thread: ThreadId, pause: Pause) {
        if let Some(((pose, is_held_up), &tid)) = self.poses.remove(&thread).zip(self.tids.get(&thread)) {
            lock(&self.stage.scene).enter((process.pid, tid), pose, is_held_up.then_some(pause));
        }
    }

    fn caught_up(&mut self, process: &Process) {
        lock(&self.stage.scene).tick();
        let deadlocks = self.lookout.glance(process).unwrap_or_default().deadlocks;
        for deadlock in deadlocks.into_iter().filter(|it| lock(&self.stage.scene).is_played_by(&it.waiters)) {
            let stuck = |waiter: Waiter| {
                Stuck::new(ThreadRef { number: waiter.rank, tid: Some(waiter.tid), name: waiter.name.clone() }, waiter)
            };
            let problem = LockProblem::Deadlock(deadlock.waiters.into_iter().map(stuck).collect());
            let finding = LockFinding { pid: process.pid, layout: process.layout.clone(), event_index: None, problem };
            lock(&self.stage.deadlock).get_or_insert(finding);
        }
    }

    fn ended(self: Box<Self>, _: &Process, _: Totals) {
        lock(&self.stage.scene).forget_program(self.program);
    }
}
