//! Ties each thread that waits to those that could end its wait.

mod groups;

use abi::call::Operation;
use abi::rust::LockWord;
use foldhash::HashMap;
use groups::Group;

use super::holds::Hold;
use super::knots::Node;
use super::sighting::Sighting;
use super::survey::{Place, Survey};
use super::wait::{Wait, Word};
use crate::Tid;

/// One reason why a thread may be stuck.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    /// The C library's words name the thread that it waits for.
    Owner,
    /// Likewise, and that thread is not there.
    AbsentOwner,
    /// Another hold stands in the way of the pending one that has this index.
    Holder(usize),
    /// It wants to read behind a writer, which waits for the readers.
    Writer(usize),
    /// The lock's last owner is gone.
    Gone(usize),
    File,
    Barrier,
    Refused,
}

type Lock = (Place, u8);

/// Who has a hold of one lock.
#[derive(Default)]
struct Users {
    /// Those that have it for writing, and for reading.
    holders: [Vec<usize>; 2],
    /// Those that wait for it, likewise.
    waiters: [Vec<usize>; 2],
    /// Those that have a hold of any sort, once for each.
    all: Vec<usize>,
}

/// The first nodes are the threads. The others are groups of them, which keep the size linear.
pub struct WaitGraph<'a> {
    pub threads: Vec<(&'a Survey, &'a Sighting)>,
    pub nodes: Vec<Node>,
    /// For each thread, one for each child of its node.
    pub ties: Vec<Vec<Tie>>,
    surveys: &'a [&'a Survey],
    /// By the ids that they know themselves by.
    by_id: HashMap<Tid, Vec<usize>>,
    users: HashMap<Lock, Users>,
    groups: HashMap<Group, usize>,
}

fn lock_of(survey: &Survey, hold: &Hold) -> Lock {
    (survey.place(hold.address), hold.operation.kind())
}

impl<'a> WaitGraph<'a> {
    pub fn new(surveys: &'a [&'a Survey]) -> Self {
        let threads = Vec::from_iter(surveys.iter().flat_map(|&it| it.threads.iter().map(move |thread| (it, thread))));
        let (mut by_id, mut users) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, Users>::default());
        for (node, &(survey, thread)) in threads.iter().enumerate() {
            by_id.entry(thread.own_id).or_default().push(node);
            let holds = &thread.holdings.holds;
            holds.iter().for_each(|hold| users.entry(lock_of(survey, hold)).or_default().all.push(node));
            for hold in thread.held() {
                users.entry(lock_of(survey, hold)).or_default().holders[usize::from(hold.is_shared())].push(node);
            }
            for hold in thread.pending.iter().map(|&index| &holds[index]) {
                users.entry(lock_of(survey, hold)).or_default().waiters[usize::from(hold.is_shared())].push(node);
            }
        }
        let nodes = threads.iter().map(|_| Node::Any(Vec::new())).collect();
        let mut graph = Self { threads, nodes, ties: Vec::new(), surveys, by_id, users, groups: HashMap::default() };
        for node in 0..graph.threads.len() {
            let (ties, children) = graph.ties_of(node).into_iter().unzip();
            graph.ties.push(ties);
            graph.nodes[node] = Node::Any(children);
        }
        graph
    }

    /// A report follows the first that is stuck. A lock that wraps the C library's has the better name.
    fn ties_of(&mut self, node: usize) -> Vec<(Tie, usize)> {
        let (survey, thread) = self.threads[node];
        let wait = thread.wait();
        let mut ties = Vec::new();
        let owned = wait.filter(|wait| survey.living.contains(&wait.owner)).and_then(|wait| wait.word.address());
        // The C library knows better who has its lock, and the kernel which locks on a file meet.
        let is_known = |hold: &Hold| {
            Some(hold.address) == owned || thread.file().is_some_and(|file| file.wanted.shares_file_with(hold))
        };
        for &index in thread.pending.iter().filter(|&&index| !is_known(&thread.holdings.holds[index])) {
            self.tie_hold(node, index, &mut ties);
        }
        ties.extend(wait.and_then(|wait| self.owner(survey, wait)).map(|owner| (Tie::Owner, owner)));
        ties.extend(thread.file().map(|wait| (Tie::File, self.file_holders(survey, wait))));
        ties.extend(thread.barrier.map(|_| (Tie::Barrier, self.process(survey))));
        let is_orphan = |wait: &Wait| {
            let is_suspect = match thread.futex().is_some_and(|futex| futex.is_private) {
                // The first thread of a forked child holds what its parent's thread held, under that one's id.
                true => thread.tid == survey.process.pid.leader(),
                false => survey.ended_owners.contains(&wait.owner),
            };
            wait.is_plain_mutex && owned.is_none() && is_suspect
        };
        let alone = wait.and_then(|wait| match wait.word {
            Word::Refused => Some(Tie::Refused),
            _ => is_orphan(wait).then_some(Tie::AbsentOwner),
        });
        ties.extend(alone.map(|tie| (tie, self.add(Node::All(vec![node])))));
        ties
    }

    fn owner(&self, survey: &Survey, wait: &Wait) -> Option<usize> {
        let namespace = |it: &Survey| it.outlook.as_ref().and_then(|outlook| outlook.pid_namespace.clone());
        let is_shared = wait.word.address().is_some_and(|it| matches!(survey.place(it), Place::Shared { .. }));
        let can_own =
            |other: &Survey| std::ptr::eq(survey, other) || is_shared && namespace(survey) == namespace(other);
        self.by_id.get(&wait.owner)?.iter().copied().find(|&node| can_own(self.threads[node].0))
    }

    fn tie_hold(&mut self, node: usize, index: usize, ties: &mut Vec<(Tie, usize)>) {
        let (survey, thread) = self.threads[node];
        let (hold, lacks_only_it) = (&thread.holdings.holds[index], thread.lacks_only(index));
        let (lock, shared) = (lock_of(survey, hold), hold.is_shared());
        if !lacks_only_it && thread.held().any(|held| held.is_of_same_lock(hold)) {
            return;
        }
        // The release of one of Rust's locks may go unseen, so any thread with a hold may be the one that has it.
        let rivals = LockWord::of(hold.operation).map(|_| Group::Users(lock));
        ties.push((Tie::Holder(index), self.all([Group::Holders(lock, shared)].into_iter().chain(rivals))));
        if shared && lacks_only_it {
            let both = [Group::Writers(lock), Group::Holders(lock, false)];
            ties.push((Tie::Writer(index), self.all(both.into_iter().chain(rivals))));
        }
        let users = &self.users[&lock];
        let has_no_holder = users.all.len() == users.waiters.iter().map(Vec::len).sum();
        let gone = survey.gone.get(&(hold.address, lock.1)).filter(|gone| !(gone.is_shared() && shared));
        // A lenient block may have missed the release, and a restless thread is only guessed to wait.
        let is_guess = thread.sleep.is_none() && hold.operation.is(Operation::LENIENT);
        if gone.is_some() && !is_guess && lacks_only_it && has_no_holder && matches!(lock.0, Place::Private(..)) {
            ties.push((Tie::Gone(index), self.group(Group::Users(lock))));
        }
    }
}
