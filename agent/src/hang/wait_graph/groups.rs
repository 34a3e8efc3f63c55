//! The nodes that stand for several threads.

use super::{Lock, WaitGraph};
use crate::Pid;
use crate::hang::files::FileWait;
use crate::hang::knots::Node;
use crate::hang::sighting::Sighting;
use crate::hang::survey::Survey;
use crate::hang::wait::Word;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    /// Those that keep a writer or a reader from a lock.
    Holders(Lock, bool),
    Writers(Lock),
    Users(Lock),
    Process(Pid),
}

impl WaitGraph<'_> {
    /// Where no probe has seen which thread took a lock, any of the process's may end it.
    pub(super) fn file_holders(&mut self, survey: &Survey, wait: &FileWait) -> usize {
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
    pub(super) fn process(&mut self, survey: &Survey) -> usize {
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

    pub(super) fn all(&mut self, groups: impl Iterator<Item = Group>) -> usize {
        let children = groups.map(|group| self.group(group)).collect();
        self.add(Node::All(children))
    }

    pub(super) fn group(&mut self, group: Group) -> usize {
        if !self.groups.contains_key(&group) {
            let node = match group {
                Group::Holders(lock, true) => Node::Any(self.users[&lock].holders[0].clone()),
                Group::Holders(lock, false) => Node::Any(self.users[&lock].holders.concat()),
                Group::Writers(lock) => Node::Any(self.users[&lock].waiters[0].clone()),
                Group::Users(lock) => Node::All(self.users[&lock].all.clone()),
                Group::Process(_) => unreachable!("`process` makes those"),
            };
            let node = self.add(node);
            self.groups.insert(group, node);
        }
        self.groups[&group]
    }

    pub(super) fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}
