//! Finds the values for which a formula's truth may differ from that at the event before.
//!
//! With no time bound in it, that takes a pattern that one of the two events matches, or a memory that has changed.

use language::property::{PatternId, VariableId};
use smallvec::SmallVec;

use super::changes::Write;
use super::evaluate::Evaluator;
use super::history::{Assignment, Remembered};
use super::nodes::{Node, NodeId, inside};
use super::plans::{Plans, Reference, Source};
use super::program::{Program, Variables, bit};
use crate::atom::Atom;
use crate::table::Key;

/// What some nodes are made of, outside past operators.
pub struct Watch {
    /// The variables that it gives values for.
    pub variables: Variables,
    patterns: Vec<PatternId>,
    /// The memories that are read as this event leaves them, and as the one before did.
    present: Vec<Reference>,
    earlier: Vec<Reference>,
}

impl Plans {
    /// `None` if the nodes can change in other ways.
    pub(super) fn watch(&mut self, program: &Program, roots: &[NodeId], variables: Variables) -> Option<Watch> {
        if roots.iter().map(|root| program.facts[root.0]).any(|it| it.looks_ahead || it.is_timed || it.is_replayed) {
            return None;
        }
        let mut watch = Watch { variables, patterns: Vec::new(), present: Vec::new(), earlier: Vec::new() };
        let is_inside = inside(roots.iter().copied(), &program.nodes, |id| self.of_node[id.0].is_none());
        for (index, node) in program.nodes.iter().enumerate().filter(|&(index, _)| is_inside[index]) {
            let references = if let Node::Since { .. } = node { &mut watch.present } else { &mut watch.earlier };
            references.extend(self.of_node[index].iter().flat_map(Source::references).cloned());
            if let Node::Event(pattern) = *node {
                watch.patterns.push(pattern);
            }
        }
        watch.present.iter().chain(&watch.earlier).for_each(|reference| self.all[reference.plan].is_watched = true);
        Some(watch)
    }
}

impl Watch {
    pub fn has_patterns(&self) -> bool {
        !self.patterns.is_empty()
    }

    /// Each assignment whose truth may have changed extends one of these. `None` if any may have.
    #[inline]
    pub fn stirred(&self, evaluator: &Evaluator<'_>, writes: &[Write]) -> Option<SmallVec<[Assignment; 2]>> {
        let (history, mut stirred) =
            (Some(evaluator.history).filter(|history| history.steps > 1)?, SmallVec::<[Assignment; 2]>::new());
        let mut add = |values: &mut dyn Iterator<Item = (VariableId, Atom)>| {
            let own = Assignment::from_iter(values.filter(|&(variable, _)| self.variables & bit(variable) != 0));
            (!own.is_empty()).then(|| stirred.push(own))
        };
        for matcher in self.patterns.iter().map(|pattern| &evaluator.program.alphabet.matchers[pattern.0]) {
            for Remembered { event, arguments, .. } in history.events.iter().rev().take(2) {
                if matcher.event == *event && matcher.has_constants_of(arguments) {
                    add(&mut matcher.variables.iter().map(|&(position, variable)| (variable, arguments[position])))?;
                }
            }
        }
        let mut add_change = |references: &[Reference], plan: usize, key: &Key| {
            references.iter().filter(|reference| reference.plan == plan).try_for_each(|reference| {
                add(&mut reference.variables.iter().enumerate().filter_map(|(slot, &id)| Some((id, key.get(slot)?))))
            })
        };
        writes.iter().try_for_each(|write| add_change(&self.present, write.plan, &write.key))?;
        history.changed.iter().try_for_each(|(plan, key)| add_change(&self.earlier, *plan, key))?;
        if stirred.len() > 1 {
            stirred.iter_mut().for_each(|assignment| assignment.sort_unstable());
            stirred.sort_unstable();
            // One that extends the one before it adds nothing.
            stirred.dedup_by(|later, earlier| later.starts_with(earlier));
        }
        Some(stirred)
    }
}
