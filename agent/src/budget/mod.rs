//! Keeps a run within its [`Budget`]: measures what probes cost, and sheds the costliest.
//!
//! The observer hears of a shedding first. Then `metered` begins to hold back what those probes say, and only then are
//! their gates closed. So it does not matter when each thread or process comes to see that, nor what half of a story
//! its probes tell until then.

mod choice;
mod judging;
mod metered;
mod usage;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use abi::budget::Tallies;
use choice::Costs;
use judging::Judging;
pub use metered::Metered;
use probes::{Budget, Part, Parts};
use usage::Usage;

use crate::mutex::lock;
use crate::{Notice, Observer};

const WINDOW: Duration = Duration::from_millis(500);
/// So many in a row must be over the budget, which spares a start or a burst.
const WINDOWS: usize = 4;
/// A program that uses less of one processor counts as using this much, so that an idle one is left alone.
const LEAST_USE: f64 = 0.1;

/// Probes that stop.
#[derive(Clone, Debug)]
pub struct Shedding {
    /// The costly ones, and those that go with them. None has been shed before.
    pub parts: Parts,
    /// What they cost, as a share of the program's own time.
    pub share: f64,
    /// What all may cost.
    pub budget: f64,
}

pub struct Meter {
    budget: Arc<Budget>,
    observer: Arc<dyn Observer>,
    judging: Mutex<Judging>,
    usage: Mutex<Usage>,
    shed: Mutex<Arc<Parts>>,
    has_shed_locks: AtomicBool,
    /// Whether the last window was over the budget.
    is_over: AtomicBool,
    review: Mutex<Review>,
}

#[derive(Default)]
struct Review {
    /// When the present window began.
    start: Option<Instant>,
    /// The latest windows, for as long as each has been over the budget.
    streak: Vec<Window>,
    has_told_of_guards: bool,
}

/// In nanoseconds.
struct Window {
    costs: Costs,
    /// What the program's threads have run for, and how much of that was in probes.
    used: f64,
    in_probes: f64,
    length: f64,
}

impl Meter {
    pub fn new(budget: &Arc<Budget>, observer: &Arc<dyn Observer>) -> Self {
        let (judging, usage, shed, has_shed_locks, is_over, review) = Default::default();
        let (budget, observer) = (budget.clone(), observer.clone());
        Self { budget, observer, judging, usage, shed, has_shed_locks, is_over, review }
    }

    /// Takes what some probes have counted, sheds if it is time to, and tells them.
    pub fn exchange(&self, tallies: &Tallies) {
        self.budget.gates().iter().for_each(|gate| gate.count(tallies.passes[gate.number].swap(0, Relaxed)));
        lock(&self.judging).add_wait(tallies.waited.swap(0, Relaxed));
        self.review();
        self.publish(tallies);
    }

    /// Tells some probes which gates are closed.
    pub fn publish(&self, tallies: &Tallies) {
        let closed = self.budget.gates().into_iter().filter(|gate| gate.is_closed());
        closed.for_each(|gate| tallies.closed[gate.number].store(1, SeqCst));
    }

    fn shed(&self) -> Arc<Parts> {
        lock(&self.shed).clone()
    }

    /// Whichever thread comes by first after the end of a window does this.
    fn review(&self) {
        let Ok(review) = &mut self.review.try_lock() else { return };
        let review = &mut **review;
        if review.start.is_some_and(|start| start.elapsed() < WINDOW) {
            return;
        }
        let length = review.start.replace(Instant::now()).map(|start| start.elapsed());
        let (budget, shed) = (&*self.budget, self.shed());
        let window = self.measure(length, &shed);
        let window = window.filter(|window| window.costs.total() > budget.share * own_time([window]));
        self.is_over.store(window.is_some(), Relaxed);
        let Some(window) = window else { return review.streak.clear() };
        review.streak.push(window);
        if review.streak.len() > WINDOWS {
            review.streak.remove(0);
        }
        let (streak, own) = (&review.streak, own_time(&review.streak));
        let costs = Costs::sum(streak.iter().map(|window| &window.costs));
        let guards = costs.of_guards(budget);
        if streak.len() < WINDOWS || costs.total() <= budget.share * own {
            return;
        }
        let is_over = |it: &Window| it.costs.total() - it.costs.of_guards(budget) > budget.share * own_time([it]);
        if streak.iter().all(is_over) && costs.total() - guards > budget.share * own {
            // The probes' part of the program's time is an estimate, so only the first choice may rest on that.
            let at_most = own.max(streak.iter().map(|window| window.used).sum());
            let after = costs.choose(budget, &shed, budget.share * at_most);
            let share = (costs.total() - costs.without(&after).total()) / own;
            review.streak.clear();
            self.stop(Shedding { parts: &after - &shed, share, budget: budget.share }, after);
        } else if guards > budget.share * own && !std::mem::replace(&mut review.has_told_of_guards, true) {
            self.observer.notice(Notice::CostlyGuards(guards / own));
        }
    }

    /// `None` for a window that cannot count: it is within any budget, or nothing is known of its start.
    fn measure(&self, length: Option<Duration>, shed: &Parts) -> Option<Window> {
        let mut costs = Costs::default();
        self.budget.gates().iter().for_each(|gate| costs.add(&gate.parts, gate.take_cost() as f64));
        let in_probes = costs.total();
        lock(&self.judging).take_costs(&mut costs);
        let (costs, length) = (costs.without(shed), length.map(|length| length.as_nanos() as f64));
        // Asking after each process is not free, so it is left out while the answer cannot matter.
        if length.is_some_and(|length| costs.total() <= self.budget.share * LEAST_USE * length) {
            lock(&self.usage).skip();
            return None;
        }
        Some(Window { costs, used: lock(&self.usage).since_last()?, in_probes, length: length? })
    }

    fn stop(&self, shedding: Shedding, all: Parts) {
        self.observer.notice(Notice::Shed(shedding));
        self.has_shed_locks.store(all.contains(&Part::Locks), SeqCst);
        *lock(&self.shed) = Arc::new(all.clone());
        self.budget.close_gates(&all);
    }
}

/// The program's own time in some windows.
fn own_time<'a>(windows: impl IntoIterator<Item = &'a Window>) -> f64 {
    let add = |(own, length), it: &Window| (own + it.used - it.in_probes, length + it.length);
    let (own, length): (f64, f64) = windows.into_iter().fold((0.0, 0.0), add);
    own.max(LEAST_USE * length)
}
