//! What some nodes are, whatever their bound variables are called.

use std::fmt::Write;

use language::property::VariableId;

use super::nodes::{Expression, Kept, Node, NodeId};
use super::program::Program;

/// Nodes that do not look ahead have the same text exactly if one becomes the other by renaming.
#[derive(Default)]
pub struct Shape {
    pub text: String,
    /// In the order in which the text numbers them.
    pub variables: Vec<VariableId>,
}

struct Describer<'p> {
    shape: Shape,
    program: &'p Program,
    /// So many variables are the slice's, and keep their names.
    quantified: usize,
    /// A node that comes again is known by its place here, so that the text stays short.
    seen: foldhash::HashMap<NodeId, usize>,
}

impl Shape {
    pub fn of(program: &Program, nodes: &[NodeId], quantified: usize) -> Self {
        let mut describer = Describer { shape: Self::default(), program, quantified, seen: Default::default() };
        nodes.iter().for_each(|&node| describer.node(node));
        describer.shape
    }
}

impl Describer<'_> {
    fn say(&mut self, what: impl std::fmt::Debug) {
        let _ = write!(self.shape.text, "{what:?},");
    }

    fn variable(&mut self, variable: VariableId) {
        if variable.0 < self.quantified {
            return self.say(variable);
        }
        let known = self.shape.variables.iter().position(|&own| own == variable);
        self.say(('$', known.unwrap_or(self.shape.variables.len())));
        self.shape.variables.extend(known.is_none().then_some(variable));
    }

    fn node(&mut self, id: NodeId) {
        if let Some(&place) = self.seen.get(&id) {
            return self.say(('#', place));
        }
        self.seen.insert(id, self.seen.len());
        let node = &self.program.nodes[id.0];
        self.say(std::mem::discriminant(node));
        match *node {
            Node::Constant(truth) | Node::Junction(truth, _) | Node::Previous { replayed: truth, .. } => {
                self.say(truth)
            }
            Node::Event(pattern) => {
                let matcher = &self.program.alphabet.matchers[pattern.0];
                self.say((matcher.event, &matcher.constants));
                for &(position, variable) in &matcher.variables {
                    self.say(position);
                    self.variable(variable);
                }
            }
            Node::Compare(comparison, _) => self.say(comparison),
            Node::Forall(variable, _) => self.variable(variable),
            Node::Since { bounds, is_strict, kept, .. } => self.say((bounds, is_strict, kept == Kept::Replayed)),
            Node::Recall(recursion, _) => self.say(recursion),
            Node::Not(_) => {}
            Node::Next(_) | Node::Until(..) | Node::AfterMatch(..) | Node::Recur(..) => self.say(id),
        }
        for part in node.parts() {
            self.say(std::mem::discriminant(part));
            match *part {
                Expression::Constant(value) => self.say(value),
                Expression::Variable(variable) | Expression::Count(variable, _) => self.variable(variable),
                Expression::Arithmetic(operation, _) => self.say(operation),
                Expression::Call(function, _) => self.say(function),
                Expression::Truth(_) => {}
            }
        }
        node.operands().into_iter().for_each(|operand| self.node(operand));
        self.say(());
    }
}
