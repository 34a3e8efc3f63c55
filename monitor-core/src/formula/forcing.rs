//! What is left of a formula at one kind of event, and which variables that leaves no choice about.
//!
//! At a `close`, `forall f . close(f) implies F` can be false only for the `f` that the event has. So `F` is worked out
//! for that one at once, with no generic value tried first.

use language::property::{PatternId, VariableId};
use language::spec::EventId;
use smallvec::SmallVec;

use super::nodes::{Node, NodeId};
use super::plans::Plan;
use super::program::Program;

/// What one kind of event forces.
#[derive(Clone, Debug)]
pub struct Forced {
    /// By node, what it comes down to, and whether it is the opposite of that.
    ways: Vec<(Way, bool)>,
    /// By plan, some slots, and the positions of the only values for which it can change.
    slots: Vec<SmallVec<[(u8, u8); 4]>>,
}

/// How to work out a node whose truth is not known.
#[derive(Clone, Copy, Debug)]
pub enum Way {
    Usual(NodeId),
    Match(PatternId),
    /// A `since` that this event does not touch.
    Recall(NodeId),
    /// A `forall`, with the position of the only value that can make its body false.
    Bind(VariableId, u8, NodeId),
}

pub static NOTHING: Forced = Forced { ways: Vec::new(), slots: Vec::new() };

/// The values that some variables must have for a node to have some truth. `None` if it cannot have that.
type Needs = Option<SmallVec<[(VariableId, usize); 4]>>;

impl Forced {
    /// So many variables are the slice's, and have their values already.
    pub fn new(program: &Program, plans: &[Plan], event: EventId, quantified: usize) -> Self {
        let mut needs: Vec<[Needs; 2]> = Vec::with_capacity(program.nodes.len());
        for (node, known) in program.nodes.iter().zip(program.known_at(event)) {
            let to_be = |truth: bool| match *known {
                Some(known) => (known == truth).then(SmallVec::new),
                None => needs_of(node, truth, &needs, program),
            };
            needs.push([to_be(false), to_be(true)]);
        }
        let position = |needs: &Needs, variable: VariableId| {
            let &(_, position) = needs.iter().flatten().find(|(own, _)| *own == variable && own.0 >= quantified)?;
            u8::try_from(position).ok()
        };
        let (known, mut ways) = (program.known_at(event), Vec::<(Way, bool)>::with_capacity(program.nodes.len()));
        for (id, node) in (0..).map(NodeId).zip(&program.nodes) {
            let mut open = node.operands().into_iter().filter(|operand| known[operand.0].is_none());
            ways.push(match (node, open.next().filter(|_| open.next().is_none())) {
                (&Node::Event(pattern), _) => (Way::Match(pattern), false),
                (Node::Not(_), Some(only)) => (ways[only.0].0, !ways[only.0].1),
                (Node::Junction(..), Some(only)) => ways[only.0],
                (&Node::Forall(variable, body), _) if let Some(position) = position(&needs[body.0][0], variable) => {
                    (Way::Bind(variable, position, body), false)
                }
                _ if node.is_replayed() => (Way::Usual(id), false),
                (Node::Previous { .. } | Node::Recall(..), _) => (Way::Recall(id), false),
                (Node::Since { left, right, .. }, _)
                    if (known[left.0], known[right.0]) == (Some(true), Some(false)) =>
                {
                    (Way::Recall(id), false)
                }
                _ => (Way::Usual(id), false),
            });
        }
        let of_plan = |plan: &Plan| {
            let broken = plan.left.map_or(Some(SmallVec::new()), |left| needs[left.0][0].clone());
            let to_change = either([&broken, &needs[plan.right.0][1]]);
            (0..)
                .zip(plan.layout.variables.iter())
                .filter_map(|(slot, &id)| Some((slot, position(&to_change, id)?)))
                .collect()
        };
        Self { ways, slots: plans.iter().map(of_plan).collect() }
    }

    #[inline]
    pub fn way(&self, id: NodeId) -> Option<&(Way, bool)> {
        self.ways.get(id.0)
    }

    #[inline]
    pub fn slots(&self, plan: usize) -> &[(u8, u8)] {
        self.slots.get(plan).map_or(&[], |slots| slots)
    }
}

fn needs_of(node: &Node, truth: bool, earlier: &[[Needs; 2]], program: &Program) -> Needs {
    let of = |inner: &NodeId| &earlier[inner.0][usize::from(truth)];
    match *node {
        Node::Event(pattern) if truth => {
            Some(program.alphabet.matchers[pattern.0].variables.iter().map(|&(position, id)| (id, position)).collect())
        }
        Node::Not(inner) => earlier[inner.0][usize::from(!truth)].clone(),
        Node::Junction(all, ref operands) if all == truth => {
            operands.iter().map(of).try_fold(SmallVec::new(), |mut all, one| {
                one.as_ref()?.iter().for_each(|need| all.extend((!all.contains(need)).then_some(*need)));
                Some(all)
            })
        }
        Node::Junction(_, ref operands) => either(operands.iter().map(of)),
        Node::Forall(variable, ref body) => {
            Some(of(body).as_ref()?.iter().copied().filter(|&(own, _)| own != variable).collect())
        }
        Node::Since { ref left, ref right, .. } if truth => either([of(left), of(right)]),
        _ => Some(SmallVec::new()),
    }
}

/// What all the ways that are possible need.
fn either<'n>(ways: impl IntoIterator<Item = &'n Needs>) -> Needs {
    ways.into_iter().flatten().cloned().reduce(|mut common, way| {
        common.retain(|need| way.contains(need));
        common
    })
}
