//! Formulas in a few operators, with each distinct part stored once and after its operands.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use language::formula::{Arithmetic, Comparison, Formula, Interval, Regex, Tense};
use language::property::{PatternId, RecursionId, VariableId};

use super::lowering::Lowering;
use crate::atom::{Atom, Atoms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(bool),
    Event(PatternId),
    Compare(Comparison, Box<[Expression; 2]>),
    Not(NodeId),
    /// All of them, or else any of them.
    Junction(bool, Vec<NodeId>),
    Forall(VariableId, NodeId),
    Next(NodeId),
    Until(Interval, NodeId, NodeId),
    /// One that is `replayed` cannot be summed up in a table, and looks through the slice's history.
    Previous {
        inner: NodeId,
        replayed: bool,
    },
    /// One that `is_strict` needs its right side before this event. It has time bounds.
    Since {
        bounds: Interval,
        left: NodeId,
        right: NodeId,
        is_strict: bool,
        kept: Kept,
    },
    /// The truth of a recursion about the past at the event before. Each argument is a variable.
    Recall(RecursionId, Vec<Expression>),
    /// A recursion about the future.
    Recur(RecursionId, Vec<Expression>),
    /// With an index into the patterns.
    AfterMatch(usize, NodeId),
}

/// How a `since` knows its past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kept {
    Table,
    Replayed,
    /// Its truth is the order of two moments, at which these held. That takes a row for each value, and not for each pair.
    Order {
        earlier: NodeId,
        later: NodeId,
        link: Link,
    },
}

/// What a `since` asks of the two moments of its order. The later is the last at which its node held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// `once (later and once earlier)`: the earlier first held by then.
    Once,
    /// `once (later and previous once earlier)`: it first held before then.
    PreviousOnce,
    /// `not earlier since later`: it has not held after then.
    Unbroken,
}

/// What a recursive `def` means.
#[derive(Clone, Debug)]
pub struct Recursion {
    pub parameters: Vec<VariableId>,
    pub tense: Tense,
    /// For the past it is a `since`, which says when the truth stays and when it starts.
    pub body: NodeId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    Constant(Atom),
    Variable(VariableId),
    Arithmetic(Arithmetic, Box<[Expression; 2]>),
    Truth(NodeId),
    Count(VariableId, NodeId),
    Call(usize, Vec<Expression>),
}

#[derive(Clone, Debug, Default)]
pub struct Nodes {
    all: IndexSet<Node, RandomState>,
    pub regexes: Vec<Regex>,
    pub recursions: Vec<Recursion>,
}

impl std::ops::Index<NodeId> for Nodes {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.all[id.0]
    }
}

impl Nodes {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> {
        self.all.iter().enumerate().map(|(index, node)| (NodeId(index), node))
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        NodeId(self.all.insert_full(node).0)
    }

    pub fn of_propositional(&mut self, formula: &Formula) -> NodeId {
        Lowering { nodes: self, atoms: &mut Atoms::default(), alphabet: None }.formula(formula)
    }

    /// Whether a node holds on a slice with no events; `None` if that depends on values.
    pub fn holds_when_empty(&self, id: NodeId) -> Option<bool> {
        match self[id] {
            Node::Constant(truth) => Some(truth),
            Node::Compare(..) | Node::Recur(..) => None,
            Node::Recall(..) => Some(false),
            Node::Not(inner) => self.holds_when_empty(inner).map(|truth| !truth),
            Node::Junction(all, ref operands) => {
                junction(all, operands.iter().map(|&operand| self.holds_when_empty(operand)))
            }
            Node::Forall(_, inner) => self.holds_when_empty(inner),
            Node::AfterMatch(..) => Some(true),
            Node::Event(_) | Node::Next(_) | Node::Until(..) | Node::Previous { .. } | Node::Since { .. } => {
                Some(false)
            }
        }
    }
}

/// All or any of some truths, of which some may be unknown.
pub fn junction(all: bool, truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let combine = |so_far: Option<bool>, truth| if truth == Some(!all) { Err(()) } else { Ok(so_far.and(truth)) };
    truths.into_iter().try_fold(Some(all), combine).unwrap_or(Some(!all))
}

/// By node, whether it is one of these or inside one. It looks only inside the nodes that it `enters`.
pub fn inside(roots: impl IntoIterator<Item = NodeId>, nodes: &[Node], enters: impl Fn(NodeId) -> bool) -> Vec<bool> {
    let mut is_inside = vec![false; nodes.len()];
    roots.into_iter().for_each(|root| is_inside[root.0] = true);
    for (index, node) in nodes.iter().enumerate().rev() {
        if is_inside[index] && enters(NodeId(index)) {
            node.operands().into_iter().for_each(|operand| is_inside[operand.0] = true);
        }
    }
    is_inside
}

impl Node {
    pub fn is_replayed(&self) -> bool {
        matches!(self, Self::Previous { replayed: true, .. } | Self::Since { kept: Kept::Replayed, .. })
    }

    /// Its own expressions, and every one inside those.
    pub fn parts(&self) -> impl Iterator<Item = &Expression> {
        let own = match self {
            Self::Compare(_, sides) => &sides[..],
            Self::Recall(_, arguments) | Self::Recur(_, arguments) => arguments,
            _ => &[],
        };
        own.iter().flat_map(Expression::parts)
    }

    /// The nodes directly inside it.
    pub fn operands(&self) -> Vec<NodeId> {
        match *self {
            Self::Constant(_) | Self::Event(_) => Vec::new(),
            Self::Compare(..) | Self::Recall(..) | Self::Recur(..) => {
                self.parts().filter_map(Expression::node).collect()
            }
            Self::Since { left, right, kept: Kept::Order { earlier, later, .. }, .. } => {
                vec![left, right, earlier, later]
            }
            Self::Junction(_, ref operands) => operands.clone(),
            Self::Until(_, left, right) | Self::Since { left, right, .. } => vec![left, right],
            Self::Not(inner) | Self::Forall(_, inner) | Self::Next(inner) => vec![inner],
            Self::Previous { inner, .. } | Self::AfterMatch(_, inner) => vec![inner],
        }
    }
}

impl Expression {
    /// It, and every expression inside it.
    pub fn parts(&self) -> Vec<&Self> {
        let inner = match self {
            Self::Arithmetic(_, sides) => &sides[..],
            Self::Call(_, arguments) => arguments,
            _ => &[],
        };
        inner.iter().flat_map(Self::parts).chain([self]).collect()
    }

    pub fn variable(&self) -> Option<VariableId> {
        if let Self::Variable(variable) = self { Some(*variable) } else { None }
    }

    fn node(&self) -> Option<NodeId> {
        if let Self::Truth(node) | Self::Count(_, node) = self { Some(*node) } else { None }
    }
}
