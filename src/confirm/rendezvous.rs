//! The threads of a rerun that have come to the cycle, and how long each is held up there.

use std::time::{Duration, Instant};

use agent::{Awaited, Held, Pause, Pid, Tid, Waiter};
use foldhash::{HashMap, HashSet};

/// An edge at which threads have waited in vain so often holds up no more.
const LEAST_DELAY: Duration = Duration::from_millis(20);
/// How many of a thread's latest waits at the cycle are remembered.
const MOST_POSES: usize = 64;

/// A thread's wait that is like some edges of the cycle.
pub struct Request {
    /// Tells the thread's program from others that have had its pid.
    pub program: u64,
    pub edges: Vec<usize>,
    pub wanted: Held,
    pub held: Vec<Held>,
}

struct Delayed {
    /// Oldest first, and never empty.
    requests: Vec<Request>,
    /// What holds it up, and until when.
    pause: Option<(Pause, Instant)>,
    /// Whether it is still at its last request: held up, or let go towards a lock that another such thread has.
    is_in_place: bool,
}

pub struct Rendezvous {
    /// For each edge. Each wait in vain halves it, which bounds their sum.
    delays: Vec<Duration>,
    threads: HashMap<(Pid, Tid), Delayed>,
    programs: u64,
}

impl Request {
    fn waits_for(&self, other: &Self) -> bool {
        other.held.iter().any(|held| held.lock == self.wanted.lock && !(held.shared && self.wanted.shared))
    }
}

impl Rendezvous {
    pub fn new(edges: usize, delay: Duration) -> Self {
        Self { delays: vec![delay; edges], threads: HashMap::default(), programs: 0 }
    }

    /// A thread is about to wait. With a `pause` it is held up, until another in place has the lock that it wants.
    pub fn enter(&mut self, thread: (Pid, Tid), request: Request, pause: Option<Pause>) {
        let delay = request.edges.iter().map(|&edge| self.delays[edge]).max().filter(|&delay| delay >= LEAST_DELAY);
        let mut pause = pause.zip(delay.map(|delay| Instant::now() + delay));
        let is_in_place = pause.is_some();
        let is_partner = |(other, delayed): &(&(Pid, Tid), &mut Delayed)| {
            is_in_place && delayed.is_in_place && other.0 == thread.0 && other.1 != thread.1
        };
        for (_, Delayed { requests, pause: theirs, .. }) in self.threads.iter_mut().filter(is_partner) {
            theirs.take_if(|_| requests.last().is_some_and(|other| other.waits_for(&request)));
            pause.take_if(|_| requests.last().is_some_and(|other| request.waits_for(other)));
        }
        let mut requests = self.threads.remove(&thread).map(|delayed| delayed.requests).unwrap_or_default();
        requests.drain(..requests.len().saturating_sub(MOST_POSES));
        requests.push(request);
        self.threads.insert(thread, Delayed { requests, pause, is_in_place });
    }

    /// Lets the threads go whose time is up.
    pub fn tick(&mut self) {
        let (now, mut in_vain) = (Instant::now(), HashSet::default());
        for delayed in self.threads.values_mut() {
            if delayed.pause.take_if(|(_, until)| *until <= now).is_some() {
                in_vain.extend(delayed.requests.last().iter().flat_map(|request| &request.edges).copied());
            }
        }
        in_vain.iter().for_each(|&edge| self.delays[edge] /= 2);
        if !in_vain.is_empty() {
            self.threads.values_mut().for_each(|delayed| delayed.is_in_place = delayed.pause.is_some());
        }
    }

    /// A number for [`Request::program`].
    pub fn new_program(&mut self) -> u64 {
        self.programs += 1;
        self.programs
    }

    pub fn forget_program(&mut self, program: u64) {
        self.threads.retain(|_, delayed| delayed.requests.last().is_some_and(|request| request.program != program));
    }

    pub fn forget_thread(&mut self, thread: (Pid, Tid)) {
        self.threads.remove(&thread);
    }

    /// Whether a deadlock has a thread that hangs at each edge.
    pub fn is_met_by(&self, waiters: &[Waiter]) -> bool {
        let mut met = HashSet::default();
        for waiter in waiters {
            let is_where_it_hangs = |request: &&Request| match waiter.awaits {
                Awaited::Lock { address, .. } => address == request.wanted.lock.address,
                _ => waiter.stack.contains(&request.wanted.site),
            };
            let requests =
                self.threads.get(&(waiter.pid, waiter.own_id)).into_iter().flat_map(|delayed| &delayed.requests);
            met.extend(requests.filter(is_where_it_hangs).flat_map(|request| &request.edges).copied());
        }
        met.len() == self.delays.len()
    }
}
