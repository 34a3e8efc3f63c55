//! The threads of a rerun that have come to the cycle, and how long each is held up there.

use std::time::{Duration, Instant};

use agent::{Awaited, Held, Pause, Pid, Tid, Waiter};
use foldhash::{HashMap, HashSet};

/// An edge at which threads have waited in vain so often holds up no more.
const LEAST_DELAY: Duration = Duration::from_millis(20);
/// How many of a thread's latest waits at the cycle are remembered.
const MOST_POSES: usize = 64;

/// A thread's wait that is like some edges of the cycle.
pub struct Pose {
    /// Tells the thread's program from others that have had its pid.
    pub program: u64,
    pub edges: Vec<usize>,
    pub wanted: Held,
    pub held: Vec<Held>,
}

struct Actor {
    /// Oldest first, and never empty.
    poses: Vec<Pose>,
    /// What holds it up, and until when.
    pause: Option<(Pause, Instant)>,
    /// Whether it is still at its last pose: held up, or let go towards a lock that another such thread has.
    is_in_place: bool,
}

pub struct Scene {
    /// For each edge. Each wait in vain halves it, which bounds their sum.
    delays: Vec<Duration>,
    actors: HashMap<(Pid, Tid), Actor>,
    programs: u64,
}

impl Pose {
    fn waits_for(&self, other: &Self) -> bool {
        other.held.iter().any(|held| held.lock == self.wanted.lock && !(held.shared && self.wanted.shared))
    }
}

impl Scene {
    pub fn new(edges: usize, delay: Duration) -> Self {
        Self { delays: vec![delay; edges], actors: HashMap::default(), programs: 0 }
    }

    /// A thread is about to wait. With a `pause` it is held up, until another in place has the lock that it wants.
    pub fn enter(&mut self, thread: (Pid, Tid), pose: Pose, pause: Option<Pause>) {
        let delay = pose.edges.iter().map(|&edge| self.delays[edge]).max().filter(|&delay| delay >= LEAST_DELAY);
        let mut pause = pause.zip(delay.map(|delay| Instant::now() + delay));
        let is_in_place = pause.is_some();
        let is_partner = |(other, actor): &(&(Pid, Tid), &mut Actor)| {
            is_in_place && actor.is_in_place && other.0 == thread.0 && other.1 != thread.1
        };
        for (_, Actor { poses, pause: theirs, .. }) in self.actors.iter_mut().filter(is_partner) {
            theirs.take_if(|_| poses.last().is_some_and(|other| other.waits_for(&pose)));
            pause.take_if(|_| poses.last().is_some_and(|other| pose.waits_for(other)));
        }
        let mut poses = self.actors.remove(&thread).map(|actor| actor.poses).unwrap_or_default();
        poses.drain(..poses.len().saturating_sub(MOST_POSES));
        poses.push(pose);
        self.actors.insert(thread, Actor { poses, pause, is_in_place });
    }

    /// Lets the threads go whose time is up.
    pub fn tick(&mut self) {
        let (now, mut in_vain) = (Instant::now(), HashSet::default());
        for actor in self.actors.values_mut() {
            if actor.pause.take_if(|(_, until)| *until <= now).is_some() {
                in_vain.extend(actor.poses.last().iter().flat_map(|pose| &pose.edges).copied());
            }
        }
        in_vain.iter().for_each(|&edge| self.delays[edge] /= 2);
        if !in_vain.is_empty() {
            self.actors.values_mut().for_each(|actor| actor.is_in_place = actor.pause.is_some());
        }
    }

    /// A number for [`Pose::program`].
    pub fn new_program(&mut self) -> u64 {
        self.programs += 1;
        self.programs
    }

    pub fn forget_program(&mut self, program: u64) {
        self.actors.retain(|_, actor| actor.poses.last().is_some_and(|pose| pose.program != program));
    }

    pub fn forget_thread(&mut self, thread: (Pid, Tid)) {
        self.actors.remove(&thread);
    }

    /// Whether a deadlock has a thread that hangs at each edge.
    pub fn is_played_by(&self, waiters: &[Waiter]) -> bool {
        let mut played = HashSet::default();
        for waiter in waiters {
            let is_where_it_hangs = |pose: &&Pose| match waiter.awaits {
                Awaited::Lock { address, .. } => address == pose.wanted.lock.address,
                _ => waiter.stack.contains(&pose.wanted.site),
            };
            let poses = self.actors.get(&(waiter.pid, waiter.own_id)).into_iter().flat_map(|actor| &actor.poses);
            played.extend(poses.filter(is_where_it_hangs).flat_map(|pose| &pose.edges).copied());
        }
        played.len() == self.delays.len()
    }
}
