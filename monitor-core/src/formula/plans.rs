//! Which past operators of a formula need a memory, and for which variables.

use foldhash::HashMap;
use language::formula::{Interval, Tense};
use language::property::{Property, Role, VariableId};
use language::spec::EventId;
use language::variables::bits;

use super::forcing::{Forced, NOTHING};
use super::nodes::{Expression, Kept, Link, Node, NodeId, inside};
use super::program::{Program, Variables, bit, members};
use super::shape::Shape;
use super::watch::Watch;
use crate::scope::Scope;
use crate::table::Layout;
use crate::{Refused, Time};

/// Bounds in steps, under which a cell keeps the first or the last.
const FIRST: Interval = Interval { from: 1, to: i64::MAX };
const LAST: Interval = Interval { from: 0, to: i64::MAX - 1 };

/// A `since`, or a `previous` as a `since` whose left side is false.
pub struct Plan {
    pub(super) left: Option<NodeId>,
    pub(super) right: NodeId,
    pub(super) bounds: Interval,
    /// Whether its cells have the numbers of steps in place of times.
    pub(super) counts_steps: bool,
    /// Whether a cell that is set stays as it is.
    pub(super) is_once: bool,
    pub(super) layout: Layout,
    /// Whether its layout has variables that mean something outside it.
    pub(super) shares_variables: bool,
    /// If its operands can change it for values that the event lacks, what says for which.
    pub(super) watch: Option<Watch>,
    /// Whether a watch needs to know where it changes.
    pub(super) is_watched: bool,
}

/// A plan, with the variable that one of its users has for each of its own slots.
#[derive(Clone, Debug)]
pub struct Reference {
    pub plan: usize,
    pub variables: Box<[VariableId]>,
}

/// Where a node finds its truth at the event before.
#[derive(Clone, Debug)]
pub enum Source {
    Table(Reference),
    Order { earlier: Reference, later: Reference, link: Link },
}

pub struct Plans {
    /// Those of recursions first, and then the others from the inside out.
    pub(super) all: Vec<Plan>,
    pub(super) recursions: usize,
    pub(super) of_node: Vec<Option<Source>>,
    /// The variables that a recursion about the future binds again and again.
    pub(super) recurring: Variables,
    /// By event.
    forced: Vec<Forced>,
}

impl Source {
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        let (one, other) = match self {
            Self::Table(only) => (only, None),
            Self::Order { earlier, later, .. } => (earlier, Some(later)),
        };
        [one].into_iter().chain(other)
    }
}

impl Plan {
    /// Whether an event leaves its memory as it is, whatever the values.
    #[inline]
    pub fn ignores(&self, known: &[Option<bool>]) -> bool {
        known[self.right.0] == Some(false) && self.left.is_some_and(|left| known[left.0] == Some(true))
    }

    #[inline]
    pub fn now(&self, time: Time, steps: i64) -> Time {
        if self.counts_steps { Time(steps) } else { time }
    }
}

impl Plans {
    pub const NONE: Self =
        Self { all: Vec::new(), recursions: 0, of_node: Vec::new(), recurring: 0, forced: Vec::new() };

    pub fn new(program: &Program, root: NodeId, property: &Property, scope: &mut Scope) -> Result<Self, Refused> {
        let plans = Self { of_node: vec![None; program.nodes.len()], ..Self::NONE };
        let mut planner = Planner { plans, program, property, scope, by_shape: HashMap::default() };
        let (mut roots, mut of_recursion, is_used) = (vec![root], Vec::new(), program.reached_from([root]));
        for recursion in &program.recursions {
            of_recursion.push(planner.plans.all.len());
            match program.nodes[recursion.body.0] {
                _ if !is_used[recursion.body.0] => {}
                Node::Since { left, right, .. } if recursion.tense == Tense::Past => {
                    let variables = recursion.parameters.iter().copied().chain(members(program.compared_in_recursions));
                    planner.add(Some(left), right, Interval::ANY, &Vec::from_iter(variables))?;
                    roots.extend([left, right]);
                }
                _ => {
                    let is_inside = program.nodes.iter().zip(inside([recursion.body], &program.nodes, |_| true));
                    let bound = is_inside
                        .filter_map(|pair| if let (Node::Forall(id, _), true) = pair { Some(*id) } else { None });
                    planner.plans.recurring |= bits(bound.chain(recursion.parameters.iter().copied()));
                    roots.push(recursion.body);
                }
            }
        }
        planner.plans.recursions = planner.plans.all.len();
        // What a replay leaves waiting goes on outside it.
        let enters = |id: NodeId| !program.nodes[id.0].is_replayed() || program.facts[id.0].looks_ahead;
        for (index, _) in
            inside(roots, &program.nodes, enters).into_iter().enumerate().filter(|&(_, is_needed)| is_needed)
        {
            planner.plans.of_node[index] = planner.source(&program.nodes[index], &of_recursion)?;
        }
        let mut plans = planner.plans;
        if property.quantifiers.is_empty() {
            (0..plans.all.len()).for_each(|index| plans.all[index].watch = plans.watch_operands(program, index));
        }
        for event in program.events().filter(|_| property.variables.iter().any(|own| own.role == Role::Bound)) {
            plans.forced.resize_with(event.0, || NOTHING.clone());
            plans.forced.push(Forced::new(program, &plans.all, event, property.quantifiers.len()));
        }
        Ok(plans)
    }

    fn watch_operands(&mut self, program: &Program, index: usize) -> Option<Watch> {
        let Plan { left, right, bounds, is_once, ref layout, .. } = self.all[index];
        let is_led_by_event =
            program.when_blank[right.0] == Some(false) && left.is_none_or(|left| program.when_blank[left.0].is_some());
        // Otherwise the same operation does something new at each event.
        let settles = bounds == Interval::ANY || is_once;
        let variables = bits(layout.variables[..layout.own_slots()].iter().copied());
        // What has held `once` stays, so only a right side that turns true is news to it.
        let operands = Vec::from_iter(left.into_iter().chain([right]).map(|operand| (operand, [!is_once, true])));
        (settles && !is_led_by_event && variables != 0).then(|| self.watch(program, &operands, variables)).flatten()
    }

    pub fn watches(&self) -> impl Iterator<Item = &Watch> {
        self.all.iter().flat_map(|plan| &plan.watch)
    }

    pub fn ignore(&self, known: &[Option<bool>]) -> bool {
        self.all.iter().all(|plan| plan.ignores(known))
    }

    #[inline]
    pub fn forced_at(&self, event: EventId) -> &Forced {
        self.forced.get(event.0).unwrap_or(&NOTHING)
    }
}

struct Planner<'p> {
    plans: Plans,
    program: &'p Program,
    property: &'p Property,
    scope: &'p mut Scope,
    /// Each plan, with the variables of its operands in the order in which its shape names them.
    by_shape: HashMap<(String, Interval), (usize, Vec<VariableId>)>,
}

impl Planner<'_> {
    fn source(&mut self, node: &Node, of_recursion: &[usize]) -> Result<Option<Source>, Refused> {
        let is_plain = |id: NodeId| {
            let node = &self.program.nodes[id.0];
            matches!(node, Node::Since { bounds: Interval::ANY, .. }) && !node.is_replayed()
        };
        Ok(Some(match *node {
            _ if node.is_replayed() => return Ok(None),
            // What a `since` remembers is its truth at the event before.
            Node::Previous { inner, .. } if is_plain(inner) => return Ok(self.plans.of_node[inner.0].clone()),
            Node::Previous { inner, .. } => Source::Table(self.shared(None, inner, Interval::ANY)?),
            // A slice that counted its steps would never be like another.
            Node::Since { kept: Kept::Order { earlier, later, link }, .. } if self.property.quantifiers.is_empty() => {
                let truth = self.program.nodes.iter().position(|node| *node == Node::Constant(true)).map(NodeId);
                let mut stamped = |node, bounds| {
                    // The first moment also says whether there has been any, so a `once` can share it.
                    let reference = self.shared(truth, node, if bounds == FIRST { Interval::ANY } else { bounds })?;
                    let plan = &mut self.plans.all[reference.plan];
                    (plan.bounds, plan.counts_steps) = (bounds, true);
                    Ok(reference)
                };
                let earlier = stamped(earlier, if link == Link::Unbroken { LAST } else { FIRST })?;
                Source::Order { earlier, later: stamped(later, LAST)?, link }
            }
            Node::Since { bounds, left, right, .. } => Source::Table(self.shared(Some(left), right, bounds)?),
            Node::Recall(id, ref arguments) => {
                let variables = arguments.iter().filter_map(Expression::variable);
                let variables = variables.chain(members(self.program.compared_in_recursions)).collect();
                Source::Table(Reference { plan: of_recursion[id.0], variables })
            }
            _ => return Ok(None),
        }))
    }

    /// Operators that differ only in the names of their variables have one plan.
    fn shared(&mut self, left: Option<NodeId>, right: NodeId, bounds: Interval) -> Result<Reference, Refused> {
        let operands = Vec::from_iter(left.into_iter().chain([right]));
        let Shape { text, variables: own } = Shape::of(self.program, &operands, self.property.quantifiers.len());
        let key = (text, bounds);
        if !self.by_shape.contains_key(&key) {
            let facts = || operands.iter().map(|operand| self.program.facts[operand.0]);
            let (free, compared) = facts().fold((0, 0), |all, one| (all.0 | one.free, all.1 | one.compared));
            // A slice's own variable needs a slot only if others may take its value.
            let has_slot =
                |&id: &VariableId| self.property.variables[id.0].role == Role::Bound || compared & bit(id) != 0;
            let plan = self.add(left, right, bounds, &Vec::from_iter(members(free).filter(has_slot)))?;
            self.by_shape.insert(key.clone(), (plan, own.clone()));
        }
        let (plan, ref its) = self.by_shape[&key];
        let layout = &self.plans.all[plan].layout;
        let renamed = |id: &VariableId| its.iter().position(|other| other == id).map_or(*id, |position| own[position]);
        Ok(Reference { plan, variables: layout.variables[..layout.own_slots()].iter().map(renamed).collect() })
    }

    fn add(
        &mut self,
        left: Option<NodeId>,
        right: NodeId,
        bounds: Interval,
        variables: &[VariableId],
    ) -> Result<usize, Refused> {
        let layout =
            self.scope.layout(variables, self.program.links(&Vec::from_iter(left.into_iter().chain([right]))))?;
        let shares_variables =
            !layout.pairs.is_empty() || variables.iter().any(|id| id.0 < self.property.quantifiers.len());
        let is_once =
            bounds == Interval::ANY && left.is_some_and(|left| self.program.nodes[left.0] == Node::Constant(true));
        let (counts_steps, watch, is_watched) = (false, None, false);
        self.plans.all.push(Plan {
            left,
            right,
            bounds,
            counts_steps,
            is_once,
            layout,
            shares_variables,
            watch,
            is_watched,
        });
        Ok(self.plans.all.len() - 1)
    }
}
