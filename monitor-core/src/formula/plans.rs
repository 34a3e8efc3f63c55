//! Which past operators of a formula need a memory, and for which variables.

use super::cell::Cell;
use super::memory::{FIRST_SWEEP, Memories, Memory};
use super::nodes::{Node, NodeId};
use super::program::{Program, Variables, bit};
use crate::scope::Scope;
use crate::table::{Layout, Table};
use crate::{Refused, Time};
use language::formula::Interval;
use language::property::{Property, Role, VariableId};

/// A `since`, or a `previous` as a `since` whose left side is false.
pub struct Plan {
    pub(super) left: Option<NodeId>,
    pub(super) right: NodeId,
    pub(super) bounds: Interval,
    pub(super) layout: Layout,
    /// If its operands can change it for values that the event lacks: how deep they look, and their variables.
    pub(super) stirred_by: Option<(usize, Variables)>,
}

#[derive(Default)]
pub struct Plans {
    /// Inner ones first.
    pub(super) all: Vec<Plan>,
    pub(super) of_node: Vec<Option<usize>>,
}

impl Plan {
    /// Whether an event leaves its memory as it is, whatever the values.
    #[inline]
    pub fn ignores(&self, known: &[Option<bool>]) -> bool {
        known[self.right.0] == Some(false) && self.left.is_some_and(|left| known[left.0] == Some(true))
    }
}

impl Plans {
    pub const NONE: Self = Self { all: Vec::new(), of_node: Vec::new() };

    pub fn new(program: &Program, root: NodeId, property: &Property, scope: &mut Scope) -> Result<Self, Refused> {
        let mut is_needed = vec![false; program.nodes.len()];
        is_needed[root.0] = true;
        for (index, node) in program.nodes.iter().enumerate().rev() {
            // What a replay leaves waiting goes on outside it.
            let is_replayed =
                matches!(node, Node::Previous { replayed: true, .. } | Node::Since { replayed: true, .. });
            if is_needed[index] && (!is_replayed || program.facts[index].looks_ahead) {
                node.operands().into_iter().for_each(|operand| is_needed[operand.0] = true);
            }
        }
        let mut plans = Self { all: Vec::new(), of_node: vec![None; program.nodes.len()] };
        for (index, node) in program.nodes.iter().enumerate().filter(|&(index, _)| is_needed[index]) {
            let (left, right, bounds) = match *node {
                // What a `since` remembers is its truth at the event before.
                Node::Previous { inner, replayed: false }
                    if matches!(program.nodes[inner.0], Node::Since { bounds: Interval::ANY, replayed: false, .. }) =>
                {
                    plans.of_node[index] = plans.of_node[inner.0];
                    continue;
                }
                Node::Previous { inner, replayed: false } => (None, inner, Interval::ANY),
                Node::Since { bounds, left, right, replayed: false } => (Some(left), right, bounds),
                _ => continue,
            };
            // A slice's own variable needs a slot only if others may take its value.
            let facts = program.facts[index];
            let has_slot = |&id: &VariableId| {
                facts.free & bit(id) != 0
                    && (property.variables[id.0].role == Role::Bound || facts.compared & bit(id) != 0)
            };
            let variables: Vec<_> = (0..property.variables.len()).map(VariableId).filter(has_slot).collect();
            let is_led_by_event = program.when_blank[right.0] == Some(false)
                && left.is_none_or(|left| program.when_blank[left.0].is_some());
            let can_settle =
                property.quantifiers.is_empty() && !facts.is_timed && !facts.is_replayed && !variables.is_empty();
            let stirred_by = (can_settle && !is_led_by_event).then_some((facts.depth, facts.free));
            let layout = scope.layout(&variables, program.links(&[NodeId(index)]))?;
            plans.of_node[index] = Some(plans.all.len());
            plans.all.push(Plan { left, right, bounds, layout, stirred_by });
        }
        Ok(plans)
    }

    pub fn ignore(&self, known: &[Option<bool>]) -> bool {
        self.all.iter().all(|plan| plan.ignores(known))
    }

    /// How many of the latest events they need.
    pub fn history(&self) -> usize {
        self.all.iter().filter_map(|plan| Some(plan.stirred_by?.0 + 2)).max().unwrap_or(0)
    }

    pub fn memories(&self) -> Box<Memories> {
        let memory = |plan: &Plan| match plan.layout.variables.len() {
            0 => Memory::Plain(Cell::default()),
            _ => Memory::Keyed(Box::new((Table::new(plan.layout.clone(), Cell::default()), FIRST_SWEEP))),
        };
        self.all.iter().map(memory).collect()
    }

    /// When a slice next forgets something, and so may come to be freed.
    pub fn deadline(&self, memories: &Memories) -> Option<Time> {
        let deadline = |(plan, memory): (&Plan, &Memory)| {
            if let Memory::Plain(cell) = memory { cell.deadline(plan.bounds) } else { None }
        };
        self.all.iter().zip(memories).filter_map(deadline).min()
    }

    pub fn expire(&self, memories: &mut Memories, now: Time) {
        for (plan, memory) in self.all.iter().zip(memories) {
            if let Memory::Plain(cell) = memory {
                cell.expire(plan.bounds, now);
            }
        }
    }
}
