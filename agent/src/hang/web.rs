//! Ties each thread that waits to those that could end its wait.

use abi::call::Operation;
use foldhash::HashMap;

use super::files::FileWait;
use super::holds::Hold;
use super::knots::Node;
use super::sighting::Sighting;
use super::survey::{Place, Survey};
use super::wait::{Wait, Word};
use crate::{Pid, Tid};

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
    /// How many have a hold of any sort.
    holds: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    /// Those that keep a writer or a reader from a lock.
    Holders(Lock, bool),
    Writers(Lock),
    Waiters(Lock),
    Process(Pid),
}

/// The first nodes are the threads. The others are groups of them, which keep the size linear.
pub struct Web<'a> {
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

impl<'a> Web<'a> {
    pub fn new(surveys: &'a [&'a Survey]) -> Self {
        let threads = Vec::from_iter(surveys.iter().flat_map(|&it| it.threads.iter().map(move |thread| (it, thread))));
        let (mut by_id, mut users) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, Users>::default());
        for (node, &(survey, thread)) in threads.iter().enumerate() {
            by_id.entry(thread.own_id).or_default().push(node);
            let holds = &thread.holdings.holds;
            holds.iter().for_each(|hold| users.entry(lock_of(survey, hold)).or_default().holds += 1);
            for hold in thread.held() {
                users.entry(lock_of(survey, hold)).or_default().holders[usize::from(hold.is_shared())].push(node);
            }
            for hold in thread.pending.iter().map(|&index| &holds[index]) {
                users.entry(lock_of(survey, hold)).or_default().waiters[usize::from(hold.is_shared())].push(node);
            }
        }
        let nodes = threads.iter().map(|_| Node::Any(Vec::new())).collect();
        let mut web = Self { threads, nodes, ties: Vec::new(), surveys, by_id, users, groups: HashMap::default() };
        for node in 0..web.threads.len() {
            let (ties, children) = web.ties_of(node).into_iter().unzip();
            web.ties.push(ties);
            web.nodes[node] = Node::Any(children);
        }
        web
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
        ties.push((Tie::Holder(index), self.group(Group::Holders(lock, shared))));
        if shared && lacks_only_it {
            let both = [Group::Writers(lock), Group::Holders(lock, false)].map(|group| self.group(group));
            ties.push((Tie::Writer(index), self.add(Node::All(both.into()))));
        }
        let users = &self.users[&lock];
        let has_no_holder = users.holds == users.waiters.iter().map(Vec::len).sum();
        let gone = survey.gone.get(&(hold.address, lock.1)).filter(|gone| !(gone.is_shared() && shared));
        // A lenient block may have missed the release, and a restless thread is only guessed to wait.
        let is_guess = thread.sleep.is_none() && hold.operation.is(Operation::LENIENT);
        if gone.is_some() && !is_guess && lacks_only_it && has_no_holder && matches!(lock.0, Place::Private(..)) {
            ties.push((Tie::Gone(index), self.group(Group::Waiters(lock))));
        }
    }

    /// Where no probe has seen which thread took a lock, any of the process's may end it.
    fn file_holders(&mut self, survey: &Survey, wait: &FileWait) -> usize {
        let (mut holders, mut first) = (Vec::new(), 0);
        for &other in self.surveys {
            let files = other.outlook.iter().flat_map(|outlook| &outlook.files);
            for file in files.filter(|held| wait.is_blocked_by(held, std::ptr::eq(survey, other))) {
                let takers = (first..).zip(&other.threads).filter(|(_, it)| it.held().any(|hold| file.is(hold)));
                let takers = Vec::from_iter(takers.map(|(node, _)| node));
                holders.push(if takers.is_empty() { self.process(other) } else { self.add(Node::All(takers)) });
            }
            first += other.threads.len();
        }
        self.add(Node::Any(holders))
    }

    /// It is stuck if all its threads are.
    fn process(&mut self, survey: &Survey) -> usize {
        let group = Group::Process(survey.process.pid);
        if !self.groups.contains_key(&group) {
            let mut own =
                Vec::from_iter((0..self.threads.len()).filter(|&it| std::ptr::eq(self.threads[it].0, survey)));
            let is_join = |thread: &Sighting| thread.wait().is_some_and(|wait| wait.word == Word::End);
            own.sort_by_key(|&node| (is_join(self.threads[node].1), self.threads[node].1.barrier.is_some()));
            let node = self.add(if survey.is_wholly_waiting() { Node::All(own) } else { Node::Any(Vec::new()) });
            self.groups.insert(group, node);
        }
        self.groups[&group]
    }

    fn group(&mut self, group: Group) -> usize {
        if !self.groups.contains_key(&group) {
            let node = match group {
                Group::Holders(lock, true) => Node::Any(self.users[&lock].holders[0].clone()),
                Group::Holders(lock, false) => Node::Any(self.users[&lock].holders.concat()),
                Group::Writers(lock) => Node::Any(self.users[&lock].waiters[0].clone()),
                Group::Waiters(lock) => Node::All(self.users[&lock].waiters.concat()),
                Group::Process(_) => unreachable!("`process` makes those"),
            };
            let node = self.add(node);
            self.groups.insert(group, node);
        }
        self.groups[&group]
    }

    fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}
