//! Finds the values for which a formula's truth may have turned since the event before, in a way that matters.
//!
//! With no time bound in it, that takes a pattern that one of the two events matches, or a memory that has changed.

use language::property::{PatternId, VariableId};
use smallvec::SmallVec;

use super::changes::Write;
use super::evaluate::Evaluator;
use super::history::{Assignment, History, Remembered};
use super::nodes::{Link, Node, NodeId};
use super::plans::{Plans, Reference, Source};
use super::program::{Program, Variables, bit};
use crate::atom::Atom;
use crate::table::Key;

/// Whether it matters that something turns false, and that it turns true.
pub type Turns = [bool; 2];

/// What some nodes are made of, outside past operators.
pub struct Watch {
    /// The variables that it gives values for.
    pub variables: Variables,
    patterns: Vec<(PatternId, Turns)>,
    /// The memories that are read as this event leaves them, and as the one before did.
    present: Vec<(Reference, Turns)>,
    earlier: Vec<(Reference, Turns)>,
}

impl Plans {
    /// `None` if the nodes can change in other ways.
    pub(super) fn watch(
        &mut self,
        program: &Program,
        roots: &[(NodeId, Turns)],
        variables: Variables,
    ) -> Option<Watch> {
        if roots.iter().map(|(root, _)| program.facts[root.0]).any(|it| it.looks_ahead || it.is_timed || it.is_replayed)
        {
            return None;
        }
        let mut watch = Watch { variables, patterns: Vec::new(), present: Vec::new(), earlier: Vec::new() };
        let (mut pending, mut seen) = (roots.to_vec(), foldhash::HashSet::default());
        while let Some((id, turns @ [falls, rises])) = pending.pop() {
            let (node, opposite) = (&program.nodes[id.0], [rises, falls]);
            let references = if let Node::Since { .. } = node { &mut watch.present } else { &mut watch.earlier };
            match (node, self.of_node[id.0].clone()) {
                _ if !seen.insert((id, turns)) => {}
                (_, Some(Source::Table(only))) => references.push((only, turns)),
                (_, Some(Source::Order { earlier, later, link })) => {
                    references
                        .extend([(earlier, if link == Link::Unbroken { opposite } else { turns }), (later, turns)]);
                }
                (&Node::Event(pattern), _) => watch.patterns.push((pattern, turns)),
                (&Node::Not(inner), _) => pending.push((inner, opposite)),
                (Node::Compare(..), _) => pending.extend(node.operands().into_iter().map(|count| (count, [true; 2]))),
                _ => pending.extend(node.operands().into_iter().map(|operand| (operand, turns))),
            }
        }
        watch
            .present
            .iter()
            .chain(&watch.earlier)
            .for_each(|(reference, _)| self.all[reference.plan].is_watched = true);
        Some(watch)
    }
}

impl Watch {
    /// Whether it reads no memory as it was before the event.
    pub fn is_of_present(&self) -> bool {
        self.earlier.is_empty()
    }

    pub fn has_patterns(&self) -> bool {
        !self.patterns.is_empty()
    }

    /// Whether it is plain that nothing is [stirred](Self::stirred), as it mostly is.
    #[inline]
    pub fn is_quiet(&self, history: &History, writes: &[Write]) -> bool {
        let concerns = |write: &Write| self.present.iter().any(|(reference, _)| reference.plan == write.plan);
        history.steps > 1 && self.patterns.is_empty() && self.earlier.is_empty() && !writes.iter().any(concerns)
    }

    /// Each assignment whose truth may have turned so extends one of these. `None` if any may have.
    #[inline]
    pub fn stirred(&self, evaluator: &Evaluator<'_>, writes: &[Write]) -> Option<SmallVec<[Assignment; 2]>> {
        let (history, mut stirred) =
            (Some(evaluator.history).filter(|history| history.steps > 1)?, SmallVec::<[Assignment; 2]>::new());
        let mut add = |values: &mut dyn Iterator<Item = (VariableId, Atom)>| {
            let own = Assignment::from_iter(values.filter(|&(variable, _)| self.variables & bit(variable) != 0));
            (!own.is_empty()).then(|| stirred.push(own))
        };
        for &(pattern, [falls, rises]) in &self.patterns {
            let (matcher, latest) = (&evaluator.program.alphabet.matchers[pattern.0], history.events.iter().rev());
            for (Remembered { event, arguments, .. }, matters) in latest.zip([rises, falls]) {
                if matters && matcher.event == *event && matcher.has_constants_of(arguments) {
                    add(&mut matcher.variables.iter().map(|&(position, variable)| (variable, arguments[position])))?;
                }
            }
        }
        let mut add_change = |references: &[(Reference, Turns)], plan: usize, key: &Key, fills: bool| {
            let mut concerned = references.iter().filter(|(own, turns)| own.plan == plan && turns[usize::from(fills)]);
            concerned.try_for_each(|(reference, _)| {
                add(&mut reference.variables.iter().enumerate().filter_map(|(slot, &id)| Some((id, key.get(slot)?))))
            })
        };
        writes.iter().try_for_each(|write| add_change(&self.present, write.plan, &write.key, write.fills()))?;
        history.changed.iter().try_for_each(|(plan, key, fills)| add_change(&self.earlier, *plan, key, *fills))?;
        if stirred.len() > 1 {
            stirred.iter_mut().for_each(|assignment| assignment.sort_unstable());
            stirred.sort_unstable();
            // One that extends the one before it adds nothing.
            stirred.dedup_by(|later, earlier| later.starts_with(earlier));
        }
        Some(stirred)
    }
}
