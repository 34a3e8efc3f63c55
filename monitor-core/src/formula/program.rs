//! What is worked out about a formula's nodes before any event comes.

use language::formula::{Comparison, Interval, Regex};
use language::property::{PatternId, Property, Role, VariableId};
use language::spec::EventId;

use super::nodes::{Expression, Node, NodeId, Nodes, junction};
use crate::Refused;
use crate::alphabet::{Alphabet, Letters};
use crate::automaton::Dfa;
use crate::refusal::Budget;

/// One bit for each of a property's variables.
pub type Variables = u64;

pub fn bit(variable: VariableId) -> Variables {
    1 << variable.0
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    pub free: Variables,
    /// The variables of its comparisons.
    pub compared: Variables,
    pub looks_ahead: bool,
    pub is_timed: bool,
    pub is_replayed: bool,
    /// How many `previous` are nested in it.
    pub depth: usize,
    /// Cheaper operands are tried first.
    cost: u8,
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
    by_event: Vec<Option<Known>>,
    /// At an event that matches no pattern, on a slice with no events, and with nothing taken for granted.
    pub when_blank: Known,
    pub when_empty: Known,
    pub unknown: Known,
    /// The variables that can stand for others.
    may_be_generic: Variables,
}

impl Program {
    pub fn new(nodes: &Nodes, property: &Property, alphabet: &Alphabet) -> Result<Self, Refused> {
        let is_generic = |id: &VariableId| matches!(property.variables[id.0].role, Role::Quantified | Role::Bound);
        let mut budget = Budget::default();
        let pattern = |regex| Pattern::new(regex, property, alphabet, &mut budget);
        let mut program = Self {
            nodes: Vec::new(),
            facts: Vec::new(),
            alphabet: alphabet.clone(),
            patterns: nodes.regexes.iter().map(pattern).collect::<Result<_, _>>()?,
            by_event: Vec::new(),
            when_blank: known(nodes, |_| Some(false)),
            when_empty: nodes.iter().map(|(id, _)| nodes.holds_when_empty(id)).collect(),
            unknown: nodes.iter().map(|_| None).collect(),
            may_be_generic: (0..property.variables.len()).map(VariableId).filter(is_generic).map(bit).sum(),
        };
        for (_, node) in nodes.iter() {
            let mut node = node.clone();
            if let Node::Junction(_, operands) = &mut node {
                operands.sort_by_key(|operand| program.facts[operand.0].cost);
            }
            program.facts.push(program.facts_of(&node));
            program.nodes.push(node);
        }
        for event in alphabet.matchers.iter().map(|matcher| matcher.event) {
            program.by_event.resize(program.by_event.len().max(event.0 + 1), None);
            program.by_event[event.0].get_or_insert_with(|| {
                known(nodes, |pattern| match &alphabet.matchers[pattern.0] {
                    other if other.event != event => Some(false),
                    own => (own.constants.is_empty() && own.variables.is_empty()).then_some(true),
                })
            });
        }
        Ok(program)
    }

    #[inline]
    pub fn known_at(&self, event: EventId) -> &Known {
        self.by_event.get(event.0).and_then(Option::as_ref).unwrap_or(&self.when_blank)
    }

    /// Whether an event leaves every obligation as it is, whatever the values.
    pub fn keeps_waiting(&self, known: &Known) -> bool {
        self.nodes.iter().all(|node| match *node {
            Node::Until(_, left, right) => known[left.0] == Some(true) && known[right.0] == Some(false),
            Node::Next(_) | Node::AfterMatch(..) => false,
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
                depth: all.depth.max(one.depth),
                cost: all.cost.max(one.cost),
            });
        let variables_of = |pattern: &PatternId| {
            self.alphabet.matchers[pattern.0].variables.iter().fold(0, |all, &(_, variable)| all | bit(variable))
        };
        let cost = match *node {
            Node::Constant(_) | Node::Not(_) | Node::Junction(..) => 0,
            Node::Event(pattern) => {
                facts.free = variables_of(&pattern);
                0
            }
            Node::Compare(_, ref sides) => {
                for part in sides.iter().flat_map(Expression::parts) {
                    match *part {
                        Expression::Variable(variable) => facts.compared |= bit(variable),
                        Expression::Count(variable, _) => facts.free &= !bit(variable),
                        _ => {}
                    }
                    facts.free |= if let Expression::Variable(variable) = *part { bit(variable) } else { 0 };
                }
                1
            }
            Node::Forall(variable, _) => {
                facts.free &= !bit(variable);
                facts.cost + u8::from(facts.cost == 2)
            }
            Node::Previous { replayed, .. } | Node::Since { replayed, .. } => {
                facts.is_replayed |= replayed;
                facts.depth += usize::from(matches!(node, Node::Previous { .. }));
                2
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
        let (mut is_inside, mut groups) = (vec![false; self.nodes.len()], Vec::<Variables>::new());
        roots.iter().for_each(|root| is_inside[root.0] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if !is_inside[index] {
                continue;
            }
            node.operands().into_iter().for_each(|operand| is_inside[operand.0] = true);
            if let Node::Compare(Comparison::Equal | Comparison::NotEqual, sides) = node
                && let [Expression::Variable(left), Expression::Variable(right)] = **sides
            {
                let pair = (bit(left) | bit(right)) & self.may_be_generic;
                let merged = groups.extract_if(.., |group| *group & pair != 0).fold(pair, |all, group| all | group);
                groups.push(merged);
            }
        }
        move |left, right| groups.iter().any(|group| group & bit(left) != 0 && group & bit(right) != 0)
    }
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
                let now = junction(true, [Some(bounds.from == 0), known[right.0]]);
                junction(false, [now, junction(true, [known[left.0], None])])
            }
            Node::Compare(..) | Node::Next(_) | Node::Previous { .. } | Node::AfterMatch(..) => None,
        });
    }
    known.into()
}
