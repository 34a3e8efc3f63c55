//! Turns the phrases of a grammar into charts, from each of whose states there is a way to the end.
//!
//! A rule's chart leaves out its empty match, and its callers may skip it instead. Each rule has a twin, as many places
//! further on as there are rules, that matches its prefixes.

use foldhash::HashMap;
use indexmap::IndexSet;
use language::formula::Regex;
use language::grammar::{Grammar, Phrase};
use language::property::VariableId;
use language::variables::bits;

use super::network::{Chart, END, Input, Network};
use crate::Refused;
use crate::alphabet::{Letter, Letters};
use crate::automaton::Dfa;
use crate::refusal::Budget;

/// A rule, with a local variable for each of its parameters.
pub type Call = (usize, Vec<VariableId>);

/// Whether a phrase has an empty match, and whether it has a longer one.
#[derive(Clone, Copy, Default, PartialEq)]
struct Lengths {
    empty: bool,
    longer: bool,
}

impl Lengths {
    fn any(self) -> bool {
        self.empty || self.longer
    }
}

pub struct Phrases<'a> {
    grammar: &'a Grammar,
    expected: &'a [Letter],
    /// By the addresses of the regular parts.
    automata: HashMap<*const Regex, Dfa>,
    lengths: Vec<Lengths>,
    pub calls: IndexSet<Call>,
    network: Network,
    budget: &'a mut Budget,
}

impl<'a> Phrases<'a> {
    pub fn new(
        grammar: &'a Grammar,
        letters: &Letters,
        expected: &'a [Letter],
        budget: &'a mut Budget,
    ) -> Result<Self, Refused> {
        let mut pending = Vec::from_iter(grammar.rules.iter().map(|rule| &rule.body).chain([&grammar.start]));
        let (mut automata, mut size) = (HashMap::default(), 0);
        while let Some(phrase) = pending.pop() {
            pending.extend(phrase.parts());
            size += 1;
            if let Phrase::Regular(regex) = phrase {
                automata.insert(std::ptr::from_ref(regex), Dfa::new(regex, letters, expected, budget)?);
            }
        }
        let (lengths, calls, network) =
            (vec![Lengths::default(); grammar.rules.len()], IndexSet::new(), Network::default());
        let (mut phrases, mut has_grown) =
            (Self { grammar, expected, automata, lengths, calls, network, budget }, true);
        while std::mem::take(&mut has_grown) {
            phrases.budget.spend(size)?;
            for (index, rule) in grammar.rules.iter().enumerate().rev() {
                let lengths = phrases.lengths_of(&rule.body);
                has_grown |= std::mem::replace(&mut phrases.lengths[index], lengths) != lengths;
            }
        }
        Ok(phrases)
    }

    /// That of a rule or its twin, or else of the grammar's start.
    pub fn chart(&mut self, rule: Option<usize>) -> Result<Chart, Refused> {
        let Grammar { rules, start, .. } = self.grammar;
        let (first, phrase) = (self.network.nodes(1), rule.map_or(start, |rule| &rules[rule % rules.len()].body));
        self.build(phrase, first, END, rule.filter(|&rule| rule >= rules.len()).map(|_| END))?;
        std::mem::take(&mut self.network).chart(&[(first, rule.is_none())], self.budget)
    }

    fn lengths_of(&self, phrase: &Phrase) -> Lengths {
        let parts = || phrase.parts().iter().map(|part| self.lengths_of(part));
        let either = |one: Lengths, other: Lengths| Lengths {
            empty: one.empty || other.empty,
            longer: one.longer || other.longer,
        };
        let then = |one: Lengths, other: Lengths| Lengths {
            empty: one.empty && other.empty,
            longer: one.longer && other.any() || one.any() && other.longer,
        };
        match phrase {
            Phrase::Regular(regex) => {
                let dfa = &self.automata[&std::ptr::from_ref(regex)];
                let longer = self.expected.iter().any(|&letter| dfa.is_live[dfa.next(0, letter)]);
                Lengths { empty: dfa.accepts[0], longer }
            }
            Phrase::Binding(_) => Lengths { empty: false, longer: true },
            &Phrase::Rule(rule, _) => self.lengths[rule],
            Phrase::Either(_) | Phrase::Exists(..) => parts().fold(Lengths::default(), either),
            Phrase::Sequence(_) => parts().fold(Lengths { empty: true, longer: false }, then),
            Phrase::Repeat(inner, least, most) => {
                let once = self.lengths_of(inner);
                Lengths { empty: once.empty || *least == 0, longer: once.longer && *most != Some(0) }
            }
            Phrase::Prefixes(inner) => {
                let whole = self.lengths_of(inner);
                Lengths { empty: whole.any(), ..whole }
            }
        }
    }

    /// Adds the ways through a phrase, none of which enters `from` or leaves `to`. Each prefix of one leads to `cut`.
    fn build(&mut self, phrase: &Phrase, from: usize, to: usize, cut: Option<usize>) -> Result<(), Refused> {
        self.budget.spend(16)?;
        if !self.lengths_of(phrase).any() {
            return Ok(());
        }
        let end = self.network.nodes(1);
        self.network.jump(end, 0, to);
        cut.into_iter()
            .flat_map(|cut| [(from, cut), (end, cut)])
            .for_each(|(node, cut)| self.network.jump(node, 0, cut));
        match phrase {
            Phrase::Regular(regex) => self.regular(regex, from, end, cut)?,
            &Phrase::Binding(pattern) => self.network.take(from, Input::Binding(pattern), end),
            &Phrase::Rule(rule, ref arguments) => {
                let (Lengths { empty, longer }, twin) = (self.lengths[rule], rule + self.lengths.len());
                if empty {
                    self.network.jump(from, 0, end);
                }
                for (rule, target) in [(rule, end)].into_iter().chain(cut.map(|cut| (twin, cut))).filter(|_| longer) {
                    self.network.take(from, Input::Call(self.calls.insert_full((rule, arguments.clone())).0), target);
                }
            }
            Phrase::Exists(variables, inner) => {
                let inside = self.network.nodes(1);
                self.network.jump(from, bits(variables.iter().copied()), inside);
                self.build(inner, inside, end, cut)?;
            }
            Phrase::Either(parts) => parts.iter().try_for_each(|part| self.build(part, from, end, cut))?,
            Phrase::Sequence(parts) => {
                let last = parts.iter().try_fold(from, |node, part| self.after(part, node, cut))?;
                self.network.jump(last, 0, end);
            }
            &Phrase::Repeat(ref inner, least, most) => {
                let mut node = (0..least).try_fold(from, |node, _| self.after(inner, node, cut))?;
                for _ in least..most.unwrap_or(least) {
                    self.network.jump(node, 0, end);
                    node = self.after(inner, node, cut)?;
                }
                self.network.jump(node, 0, end);
                if most.is_none() {
                    let again = self.after(inner, end, cut)?;
                    self.network.jump(again, 0, end);
                }
            }
            Phrase::Prefixes(inner) => self.build(inner, from, end, Some(end))?,
        }
        Ok(())
    }

    /// Returns the node after a phrase.
    fn after(&mut self, phrase: &Phrase, from: usize, cut: Option<usize>) -> Result<usize, Refused> {
        let to = self.network.nodes(1);
        self.build(phrase, from, to, cut).map(|()| to)
    }

    fn regular(&mut self, regex: &Regex, from: usize, to: usize, cut: Option<usize>) -> Result<(), Refused> {
        let dfa = &self.automata[&std::ptr::from_ref(regex)];
        self.budget.spend(dfa.accepts.len() * (4 + self.expected.len()))?;
        let first = self.network.nodes(dfa.accepts.len());
        self.network.jump(from, 0, first);
        for (state, &accepts) in dfa.accepts.iter().enumerate() {
            accepts.then_some(to).into_iter().chain(cut).for_each(|exit| self.network.jump(first + state, 0, exit));
            for &letter in self.expected.iter().filter(|&&letter| dfa.is_live[dfa.next(state, letter)]) {
                self.network.take(first + state, Input::Letter(letter), first + dfa.next(state, letter));
            }
        }
        Ok(())
    }
}
