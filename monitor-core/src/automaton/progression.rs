//! Rewrites a propositional formula, letter by letter, into what it asks of the rest of the word.
//!
//! A past operator remembers its value at the event before. That is an obligation too, so the past and the future nest
//! in any way.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::obligations::{Literal, Obligation, Obligations};
use super::regex::Dfa;
use crate::Refused;
use crate::alphabet::{Letter, Letters};
use crate::formula::{Node, NodeId, Nodes};
use crate::refusal::Budget;

/// What all past operators remember.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Past(usize);

impl Past {
    pub const NONE: Self = Self(0);
}

/// One letter, read after one past.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reading {
    index: usize,
    pub past: Past,
}

pub struct Progression<'a> {
    pub obligations: Obligations,
    nodes: &'a Nodes,
    letters: &'a Letters,
    dfas: Vec<Dfa>,
    /// For each node, its first part. It has one part, or one for each state of its pattern.
    parts: Vec<usize>,
    pasts: IndexSet<Vec<Obligation>, RandomState>,
    readings: HashMap<(Past, Letter), Reading>,
    /// By reading and part, what it comes to.
    results: Vec<Vec<Obligation>>,
    advanced: HashMap<(usize, Obligation), Obligation>,
}

impl<'a> Progression<'a> {
    pub fn new(
        nodes: &'a Nodes,
        letters: &'a Letters,
        expected: &[Letter],
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let dfas = nodes.regexes.iter().map(|regex| Dfa::new(regex, letters, expected, budget));
        let dfas = dfas.collect::<Result<Vec<_>, _>>()?;
        let size = |node: &Node| if let Node::AfterMatch(regex, _) = node { dfas[*regex].accepts.len() } else { 1 };
        let parts = nodes.iter().scan(0, |next, (_, node)| Some(std::mem::replace(next, *next + size(node)))).collect();
        let remembered =
            nodes.iter().filter(|(_, node)| matches!(node, Node::Previous { .. } | Node::Since { .. })).count();
        Ok(Self {
            obligations: Obligations::default(),
            nodes,
            letters,
            dfas,
            parts,
            pasts: IndexSet::from_iter([vec![Obligation::FALSE; remembered]]),
            readings: HashMap::default(),
            results: Vec::new(),
            advanced: HashMap::default(),
        })
    }

    /// That a node holds at the next event.
    pub fn next(&mut self, node: NodeId, is_strong: bool) -> Result<Obligation, Refused> {
        self.obligations.literal(Literal { part: self.parts[node.0], is_negated: false, is_strong })
    }

    /// What a node asks for, if it is to hold at the letter that was read.
    pub fn now(&self, reading: Reading, node: NodeId) -> Obligation {
        self.results[reading.index][self.parts[node.0]]
    }

    pub fn read(&mut self, past: Past, letter: Letter, budget: &mut Budget) -> Result<Reading, Refused> {
        if let Some(&known) = self.readings.get(&(past, letter)) {
            return Ok(known);
        }
        let (mut reading, mut remembered) = (Reading { index: self.results.len(), past }, Vec::new());
        self.results.push(Vec::new());
        for (id, node) in self.nodes.iter() {
            let result = match *node {
                Node::Constant(truth) => Obligation::of(truth),
                Node::Event(pattern) => Obligation::of(self.letters.patterns(letter).contains(&pattern)),
                Node::Not(inner) => self.obligations.not(self.now(reading, inner), budget)?,
                Node::Junction(all, ref operands) => {
                    operands.iter().try_fold(Obligation::of(all), |joined, &operand| {
                        self.obligations.join(all, joined, self.now(reading, operand), budget)
                    })?
                }
                Node::Next(inner) => self.next(inner, true)?,
                Node::Until(_, left, right) => {
                    let later = self.next(id, true)?;
                    self.unfold(reading, left, right, later, budget)?
                }
                Node::Previous { inner, .. } => {
                    remembered.push(self.now(reading, inner));
                    self.advance(reading, self.pasts[past.0][remembered.len() - 1], budget)?
                }
                Node::Since { left, right, .. } => {
                    let earlier = self.advance(reading, self.pasts[past.0][remembered.len()], budget)?;
                    remembered.push(self.unfold(reading, left, right, earlier, budget)?);
                    remembered[remembered.len() - 1]
                }
                Node::AfterMatch(regex, then) => {
                    self.read_pattern(reading, letter, (id, regex), then, budget)?;
                    continue;
                }
                Node::Compare(..) | Node::Forall(..) | Node::Recall(..) | Node::Recur(..) => {
                    unreachable!("the formula is propositional")
                }
            };
            self.results[reading.index].push(result);
        }
        budget.spend(8 + self.results[reading.index].len() / 2)?;
        reading.past = Past(self.pasts.insert_full(remembered).0);
        self.readings.insert((past, letter), reading);
        Ok(reading)
    }

    /// `right or (left and otherwise)`
    fn unfold(
        &mut self,
        reading: Reading,
        left: NodeId,
        right: NodeId,
        otherwise: Obligation,
        budget: &mut Budget,
    ) -> Result<Obligation, Refused> {
        let going_on = self.obligations.and(self.now(reading, left), otherwise, budget)?;
        self.obligations.or(self.now(reading, right), going_on, budget)
    }

    fn read_pattern(
        &mut self,
        reading: Reading,
        letter: Letter,
        (id, regex): (NodeId, usize),
        then: NodeId,
        budget: &mut Budget,
    ) -> Result<(), Refused> {
        for state in 0..self.dfas[regex].accepts.len() {
            let (dfa, next) = (&self.dfas[regex], self.dfas[regex].next(state, letter));
            let now = if dfa.accepts[state] { self.now(reading, then) } else { Obligation::TRUE };
            let literal = Literal { part: self.parts[id.0] + next, is_negated: false, is_strong: false };
            let later = if dfa.is_live[next] { self.obligations.literal(literal)? } else { Obligation::TRUE };
            let result = self.obligations.and(now, later, budget)?;
            self.results[reading.index].push(result);
        }
        Ok(())
    }

    /// What is left of an obligation once a letter has been read.
    pub fn advance(
        &mut self,
        reading: Reading,
        obligation: Obligation,
        budget: &mut Budget,
    ) -> Result<Obligation, Refused> {
        let Some(choice) = self.obligations.choice(obligation) else { return Ok(obligation) };
        budget.spend(1)?;
        if let Some(&known) = self.advanced.get(&(reading.index, obligation)) {
            return Ok(known);
        }
        let result = self.results[reading.index][choice.literal.part];
        let result = if choice.literal.is_negated { self.obligations.not(result, budget)? } else { result };
        let (without, with) =
            (self.advance(reading, choice.without, budget)?, self.advance(reading, choice.with, budget)?);
        let with = self.obligations.and(result, with, budget)?;
        let advanced = self.obligations.or(without, with, budget)?;
        self.advanced.insert((reading.index, obligation), advanced);
        Ok(advanced)
    }
}
