//! What is worked out about a formula's nodes before any event comes.

use language::formula::{Comparison, Interval, Regex};
use language::property::{PatternId, Property, Role, VariableId};
use language::spec::EventId;
use language::variables::bits;

use super::nodes::{Expression, Kept, Node, NodeId, Nodes, Recursion, inside, junction};
use crate::Refused;
use crate::alphabet::ByEvent;
use crate::alphabet::{Alphabet, Letters};
use crate::automaton::Dfa;
use crate::refusal::Budget;

/// One bit for each of a property's variables.
pub type Variables = u64;

pub fn bit(variable: VariableId) -> Variables {
    1 << variable.0
}

/// The variables of a set.
#[inline]
pub fn members(mut variables: Variables) -> impl Iterator<Item = VariableId> {
    std::iter::from_fn(move || {
        let first = (variables != 0).then(|| VariableId(variables.trailing_zeros() as usize));
        variables &= variables.wrapping_sub(1);
        first
    })
}

/// The cost of what asks a table.
const RECALLING: u8 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    pub free: Variables,
    /// The variables of its comparisons.
    pub compared: Variables,
    pub looks_ahead: bool,
    pub is_timed: bool,
    pub is_replayed: bool,
    /// For a junction with several operands that ask tables, how many of its last do.
    pub choices: u32,
    /// Cheaper operands are tried first.
    cost: u8,
    /// How many tables it may ask, which orders the operands of one cost.
    reads: u8,
}

/// The pattern of a `|=>`.
pub struct Pattern {
    pub events: Vec<PatternId>,
    pub letters: Letters,
    pub dfa: Dfa,
}

/// By node, its truth where that does not depend on values or the past.
pub type Known = Box<[Option<bool>]>;

pub struct Program {
    pub nodes: Vec<Node>,
    pub facts: Vec<Facts>,
    pub alphabet: Alphabet,
    pub patterns: Vec<Pattern>,
    by_event: ByEvent<Option<Known>>,
    /// At an event that matches no pattern, on a slice with no events, and with nothing taken for granted.
    pub when_blank: Known,
    pub when_empty: Known,
    pub unknown: Known,
    pub recursions: Vec<Recursion>,
    /// The variables of `for` that the bodies of recursions compare, and whether those equate any two variables.
    pub compared_in_recursions: Variables,
    recursions_equate: bool,
    /// The variables that can stand for others.
    may_be_generic: Variables,
}

impl Program {
    /// For terms and conditions on one event, which need no automata.
    pub fn of_conditions(nodes: &Nodes, property: &Property, alphabet: &Alphabet) -> Result<Self, Refused> {
        debug_assert!(nodes.regexes.is_empty());
        Self::new(nodes, property, alphabet, &mut Budget::default())
    }

    pub fn new(nodes: &Nodes, property: &Property, alphabet: &Alphabet, budget: &mut Budget) -> Result<Self, Refused> {
        let is_generic = |id: &VariableId| matches!(property.variables[id.0].role, Role::Quantified | Role::Bound);
        let pattern = |regex| Pattern::new(regex, property, alphabet, budget);
        let all = Vec::from_iter(nodes.iter().map(|(_, node)| node.clone()));
        let is_recursive = inside(nodes.recursions.iter().map(|recursion| recursion.body), &all, |_| true);
        let comparisons =
            || all.iter().zip(&is_recursive).filter(|(node, is_in)| **is_in && matches!(node, Node::Compare(..)));
        let compared = comparisons().flat_map(|(node, _)| node.parts()).filter_map(Expression::variable);
        let mut program = Self {
            recursions: nodes.recursions.clone(),
            compared_in_recursions: bits(compared.filter(|id| id.0 < property.quantifiers.len())),
            recursions_equate: comparisons().any(|(node, _)| equated(node).is_some()),
            nodes: Vec::new(),
            facts: Vec::new(),
            alphabet: alphabet.clone(),
            patterns: nodes.regexes.iter().map(pattern).collect::<Result<_, _>>()?,
            by_event: alphabet.table(|event| {
                (!alphabet.of_event(event).is_empty()).then(|| {
                    known(nodes, |pattern| match &alphabet.matchers[pattern.0] {
                        other if other.event != event => Some(false),
                        own => (own.constants.is_empty() && own.variables.is_empty()).then_some(true),
                    })
                })
            }),
            when_blank: known(nodes, |_| Some(false)),
            when_empty: nodes.iter().map(|(id, _)| nodes.holds_when_empty(id)).collect(),
            unknown: nodes.iter().map(|_| None).collect(),
            may_be_generic: (0..property.variables.len()).map(VariableId).filter(is_generic).map(bit).sum(),
        };
        for mut node in all {
            if let Node::Junction(_, operands) = &mut node {
                operands.sort_by_key(|operand| (program.facts[operand.0].cost, program.facts[operand.0].reads));
            }
            program.facts.push(program.facts_of(&node));
            program.nodes.push(node);
        }
        program.refuse_replayed_recall()?;
        Ok(program)
    }

    /// A recursion has only its last truth, so no earlier one can be looked at again.
    fn refuse_replayed_recall(&self) -> Result<(), Refused> {
        let replayed = (0..self.nodes.len()).map(NodeId).filter(|id| self.nodes[id.0].is_replayed());
        let is_inside = self.reached_from(replayed);
        let recalls = |(node, is_in): (&Node, bool)| is_in && matches!(node, Node::Recall(..));
        if self.nodes.iter().zip(is_inside).any(recalls) { Err(Refused::ReplayedRecursion) } else { Ok(()) }
    }

    /// By node, whether it is inside one of these, or inside a recursion that they use.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        let (mut is_reached, mut pending) = (vec![false; self.nodes.len()], Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_reached[id.0], true) {
                pending.extend(self.nodes[id.0].operands());
                if let Node::Recall(recursion, _) | Node::Recur(recursion, _) = self.nodes[id.0] {
                    pending.push(self.recursions[recursion.0].body);
                }
            }
        }
        is_reached
    }

    /// Each event that has a pattern.
    pub fn events(&self) -> impl Iterator<Item = EventId> {
        self.by_event.events().filter(|&event| self.by_event.get(event).is_some())
    }

    #[inline]
    pub fn known_at(&self, event: EventId) -> &Known {
        self.by_event.get(event).as_ref().unwrap_or(&self.when_blank)
    }

    /// Whether an event leaves every obligation as it is, whatever the values.
    pub fn keeps_waiting(&self, known: &Known) -> bool {
        self.nodes.iter().all(|node| match *node {
            Node::Until(_, left, right) => known[left.0] == Some(true) && known[right.0] == Some(false),
            Node::Next(_) | Node::AfterMatch(..) | Node::Recur(..) => false,
            _ => true,
        })
    }

    fn facts_of(&self, node: &Node) -> Facts {
        let mut facts =
            node.operands().iter().map(|operand| self.facts[operand.0]).fold(Facts::default(), |all, one| Facts {
                free: all.free | one.free,
                compared: all.compared | one.compared,
                looks_ahead: all.looks_ahead || one.looks_ahead,
                is_timed: all.is_timed || one.is_timed,
                is_replayed: all.is_replayed || one.is_replayed,
                choices: 0,
                cost: all.cost.max(one.cost),
                reads: all.reads.saturating_add(one.reads),
            });
        let variables_of = |pattern: &PatternId| {
            self.alphabet.matchers[pattern.0].variables.iter().fold(0, |all, &(_, variable)| all | bit(variable))
        };
        let cost = match *node {
            Node::Constant(_) | Node::Not(_) => 0,
            Node::Junction(_, ref operands) => {
                let recalling = operands.iter().filter(|operand| self.facts[operand.0].cost >= RECALLING).count();
                facts.choices = if recalling > 1 { recalling as u32 } else { 0 };
                0
            }
            Node::Event(pattern) => {
                facts.free = variables_of(&pattern);
                0
            }
            Node::Compare(..) | Node::Recall(..) | Node::Recur(..) => {
                for part in node.parts() {
                    match *part {
                        Expression::Variable(variable) => facts.compared |= bit(variable),
                        Expression::Count(variable, _) => facts.free &= !bit(variable),
                        _ => {}
                    }
                    facts.free |= if let Expression::Variable(variable) = *part { bit(variable) } else { 0 };
                }
                if let Node::Compare(..) = node {
                    1
                } else {
                    facts.free |= self.compared_in_recursions;
                    facts.compared |= self.compared_in_recursions;
                    if let Node::Recall(..) = node { RECALLING } else { 4 }
                }
            }
            Node::Forall(variable, _) => {
                facts.free &= !bit(variable);
                facts.cost + u8::from(facts.cost == RECALLING)
            }
            Node::Previous { .. } | Node::Since { .. } => {
                facts.is_replayed |= node.is_replayed();
                facts.reads = 1 + u8::from(matches!(node, Node::Since { kept: Kept::Order { .. }, .. }));
                RECALLING
            }
            Node::AfterMatch(regex, _) => {
                facts.free |= self.patterns[regex].events.iter().map(variables_of).fold(0, |all, one| all | one);
                4
            }
            Node::Next(_) | Node::Until(..) => 4,
        };
        facts.looks_ahead |= cost == 4;
        facts.is_timed |=
            matches!(*node, Node::Until(bounds, ..) | Node::Since { bounds, .. } if bounds != Interval::ANY);
        Facts { cost: facts.cost.max(cost), ..facts }
    }

    /// Whether some chain of `==` and `!=` inside these nodes links two variables.
    pub fn links(&self, roots: &[NodeId]) -> impl Fn(VariableId, VariableId) -> bool + use<> {
        let (is_inside, mut groups) = (inside(roots.iter().copied(), &self.nodes, |_| true), Vec::<Variables>::new());
        for (node, _) in self.nodes.iter().zip(is_inside).filter(|&(_, is_inside)| is_inside) {
            let linked = match node {
                Node::Recall(..) | Node::Recur(..) if self.recursions_equate => {
                    bits(node.parts().filter_map(Expression::variable)) | self.compared_in_recursions
                }
                _ => equated(node).unwrap_or(0),
            } & self.may_be_generic;
            if linked != 0 {
                let merged = groups.extract_if(.., |group| *group & linked != 0).fold(linked, |all, group| all | group);
                groups.push(merged);
            }
        }
        move |left, right| groups.iter().any(|group| group & bit(left) != 0 && group & bit(right) != 0)
    }
}

/// The two variables of a `==` or `!=` between them.
fn equated(node: &Node) -> Option<Variables> {
    let Node::Compare(Comparison::Equal | Comparison::NotEqual, sides) = node else { return None };
    Some(bit(sides[0].variable()?) | bit(sides[1].variable()?))
}

impl Pattern {
    fn new(regex: &Regex, property: &Property, alphabet: &Alphabet, budget: &mut Budget) -> Result<Self, Refused> {
        let mut events = Vec::new();
        collect_events(regex, &mut events);
        events.sort_unstable();
        events.dedup();
        let letters = Letters::new(events.iter().map(|event| &alphabet.matchers[event.0]), |_| true)?.with_blank();
        let own_part = |set: &[PatternId]| Vec::from_iter(set.iter().copied().filter(|id| events.contains(id)));
        let mut expected = match Letters::new(alphabet.matchers.iter(), |_| true) {
            Ok(whole) => Vec::from_iter(whole.all().map(|letter| letters.of(&own_part(whole.patterns(letter))))),
            Err(_) => letters.all().collect(),
        };
        // The slice also has the events of a quantifier's other values.
        let mut variables = alphabet.matchers.iter().flat_map(|matcher| &matcher.variables);
        expected.extend(variables.any(|(_, id)| property.variables[id.0].role == Role::Bound).then(|| letters.of(&[])));
        expected.sort_unstable();
        expected.dedup();
        let dfa = Dfa::new(regex, &letters, &expected, budget)?;
        Ok(Self { events, letters, dfa })
    }
}

fn collect_events(regex: &Regex, events: &mut Vec<PatternId>) {
    match regex {
        Regex::Event(pattern) => events.push(*pattern),
        Regex::Any => {}
        Regex::Sequence(parts) | Regex::Either(parts) | Regex::Both(parts) => {
            parts.iter().for_each(|part| collect_events(part, events));
        }
        Regex::Complement(inner) | Regex::Repeat(inner, ..) | Regex::Prefixes(inner) => collect_events(inner, events),
    }
}

fn known(nodes: &Nodes, of_pattern: impl Fn(PatternId) -> Option<bool>) -> Known {
    let mut known: Vec<Option<bool>> = Vec::new();
    for (_, node) in nodes.iter() {
        known.push(match *node {
            Node::Constant(truth) => Some(truth),
            Node::Event(pattern) => of_pattern(pattern),
            Node::Not(inner) => known[inner.0].map(|truth| !truth),
            Node::Junction(all, ref operands) => junction(all, operands.iter().map(|operand| known[operand.0])),
            Node::Forall(_, inner) => known[inner.0],
            Node::Until(bounds, left, right) | Node::Since { bounds, left, right, .. } => {
                let is_inclusive = bounds.from == 0 && !matches!(node, Node::Since { is_strict: true, .. });
                let now = junction(true, [Some(is_inclusive), known[right.0]]);
                junction(false, [now, junction(true, [known[left.0], None])])
            }
            Node::Compare(..) | Node::Next(_) | Node::Previous { .. } | Node::AfterMatch(..) => None,
            Node::Recall(..) | Node::Recur(..) => None,
        });
    }
    known.into()
}
