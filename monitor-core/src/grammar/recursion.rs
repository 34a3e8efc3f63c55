//! Rewrites the recursion at either end of a rule as a loop, and joins the rules' charts into one.
//!
//! That leaves no rule that can begin with itself, and the stack grows only where events really nest. It also takes the
//! ambiguity out of `s = s; s | a(); s; b()`, which becomes `(a(); s; b())+`.

use std::collections::BTreeMap;

use language::grammar::Grammar;
use language::property::VariableId;
use language::variables::bits;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::Past;
use super::locals::Variables;
use super::network::{Chart, END, Input, Network, Symbol};
use super::phrases::{Call, Phrases};
use crate::Refused;
use crate::alphabet::{Alphabet, Letter, Letters};
use crate::refusal::Budget;

/// The rules that a grammar's start leads to.
pub struct Rules<'a> {
    grammar: &'a Grammar,
    alphabet: &'a Alphabet,
    pub calls: Vec<Call>,
    start: Chart,
    charts: BTreeMap<usize, Chart>,
    /// A rule can begin only with those of a lower rank.
    pub ranks: BTreeMap<usize, usize>,
}

impl<'a> Rules<'a> {
    pub fn new(
        grammar: &'a Grammar,
        (alphabet, letters, expected): (&'a Alphabet, &Letters, &[Letter]),
        budget: &mut Budget,
    ) -> Result<Self, Refused> {
        let mut phrases = Phrases::new(grammar, letters, expected, budget)?;
        let (start, mut charts, mut next) = (phrases.chart(None)?, BTreeMap::new(), 0);
        while let Some(&(rule, _)) = phrases.calls.get_index(next) {
            if let std::collections::btree_map::Entry::Vacant(entry) = charts.entry(rule) {
                entry.insert(phrases.chart(Some(rule))?);
            }
            next += 1;
        }
        let calls = phrases.calls.into_iter().collect();
        let mut rules = Self { grammar, alphabet, calls, start, charts, ranks: BTreeMap::new() };
        let mut corners = DiGraphMap::<usize, ()>::default();
        for (&rule, chart) in &rules.charts {
            corners.add_node(rule);
            let callees = chart.states[0].moves.iter().filter_map(|&(symbol, _)| rules.callee(symbol));
            callees.for_each(|callee| _ = corners.add_edge(rule, callee, ()));
        }
        for (rank, circle) in kosaraju_scc(&corners).into_iter().enumerate() {
            let rewrite = |&goal: &usize| {
                let chart = rules.without_left_recursion(goal, &circle, budget)?;
                Ok((goal, rules.without_right_recursion(goal, &chart, budget)?))
            };
            let rewritten = circle.iter().map(rewrite).collect::<Result<Vec<_>, _>>()?;
            rules.charts.extend(rewritten);
            rules.ranks.extend(circle.into_iter().map(|rule| (rule, rank)));
        }
        Ok(rules)
    }

    pub fn parameters(&self, rule: usize) -> &[VariableId] {
        &self.grammar.rules[rule % self.grammar.rules.len()].parameters
    }

    fn callee(&self, symbol: Symbol) -> Option<usize> {
        if let Input::Call(call) = symbol.input { Some(self.calls[call].0) } else { None }
    }

    /// The rule of a call that can share its caller's variables, since it has the same names for them.
    fn plain_callee(&self, symbol: Symbol) -> Option<usize> {
        let Input::Call(call) = symbol.input else { return None };
        let (rule, arguments) = &self.calls[call];
        (arguments == self.parameters(*rule)).then_some(*rule)
    }

    /// For each state, the variables whose values may still be read.
    pub fn live(&self, chart: &Chart, budget: &mut Budget) -> Result<Vec<Variables>, Refused> {
        let read = |input| match input {
            Input::Letter(_) => 0,
            Input::Binding(pattern) => {
                let matcher = &self.alphabet.matchers[pattern.0];
                bits(matcher.variables.iter().map(|&(_, variable)| variable)) & !Variables::from(matcher.mask)
            }
            Input::Call(call) => bits(self.calls[call].1.iter().copied()),
        };
        chart.gather(budget, |symbol, target, live| (read(symbol.input) | live[target]) & !symbol.fresh)
    }

    /// The left-corner transform. A match begins in any rule of the circle, and whenever one ends, it may go on in one
    /// that begins with it.
    fn without_left_recursion(&self, goal: usize, circle: &[usize], budget: &mut Budget) -> Result<Chart, Refused> {
        let mut network = Network::default();
        let (start, ends) = (network.nodes(1), network.nodes(circle.len()));
        for (place, &rule) in circle.iter().enumerate() {
            let chart = &self.charts[&rule];
            let first = network.nodes(chart.states.len());
            network.embed(chart, first, ends + place, |_, _, _, _| None);
            for &(symbol, target) in &chart.states[0].moves {
                match circle.iter().position(|&member| Some(member) == self.callee(symbol)) {
                    None => network.add(start, symbol, first + target),
                    Some(corner)
                        if self.plain_callee(symbol).is_some() && self.parameters(rule) == self.parameters(goal) =>
                    {
                        network.jump(ends + corner, symbol.fresh, first + target);
                    }
                    Some(_) => return Err(Refused::LeftRecursion),
                }
            }
            if rule == goal {
                network.jump(ends + place, 0, END);
            }
        }
        network.chart(&[(start, false)], budget)
    }

    /// A rule need not call itself if it may then end, and all else that may follow could follow any match of it.
    fn without_right_recursion(&self, rule: usize, chart: &Chart, budget: &mut Budget) -> Result<Chart, Refused> {
        let (live, parameters) = (self.live(chart, budget)?, bits(self.parameters(rule).iter().copied()));
        let ends = || (0..chart.states.len()).filter(|&state| chart.states[state].accepts);
        let mut adds_nothing = vec![false; chart.states.len()];
        for state in ends().filter(|&state| live[state] & !parameters == 0) {
            adds_nothing[state] = chart.states[state].is_last() || chart.is_within(state, ends(), budget)?;
        }
        let mut network = Network::default();
        let first = network.nodes(chart.states.len());
        network.embed(chart, first, END, |_, _, symbol, target| {
            (adds_nothing[target] && self.plain_callee(symbol) == Some(rule)).then_some(first)
        });
        network.chart(&[(first, false)], budget)
    }

    /// One chart, whose starts are that of a slice and then those of the rules, in order.
    pub fn joined(
        &self,
        past: Past,
        letters: &Letters,
        expected: &[Letter],
        budget: &mut Budget,
    ) -> Result<Chart, Refused> {
        let mut network = Network::default();
        let firsts = self.room(&mut network);
        let tail = |chart: &Chart, own: &[VariableId], symbol, target: usize| {
            let keeps_own = |&callee: &usize| own.iter().all(|variable| self.parameters(callee).contains(variable));
            self.plain_callee(symbol)
                .filter(keeps_own)
                .filter(|_| chart.states[target].is_last())
                .map(|callee| firsts[&callee])
        };
        for (&rule, chart) in &self.charts {
            let shortcut = |_: &mut _, _, symbol, target| tail(chart, self.parameters(rule), symbol, target);
            network.embed(chart, firsts[&rule], END, shortcut);
        }
        let (start, first) = (network.nodes(1), network.nodes(self.start.states.len()));
        let is_startup = |&&(symbol, _): &&(Symbol, _)| Some(symbol.input) == letters.startup.map(Input::Letter);
        let started = self.start.states[0].moves.iter().find(is_startup).map_or(0, |&(_, target)| target);
        // What the start begins with is copied into it, so that a slice can come back to its first state.
        network.embed(&self.start, first, END, |network, state, symbol, target| {
            tail(&self.start, &[], symbol, target).or_else(|| {
                let chart = &self.charts[&self.plain_callee(symbol).filter(|_| state == 0 || state == started)?];
                let copy = network.nodes(chart.states.len());
                network.embed(chart, copy, first + target, |_, _, _, _| None);
                Some(copy)
            })
        });
        network.jump(start, 0, first);
        if !self.grammar.is_wanted {
            expected.iter().for_each(|&letter| network.take(start, Input::Letter(letter), start));
        } else if past == Past::Unknown {
            self.add_suffixes(&mut network, start);
        }
        let starts = [(start, true)].into_iter().chain(firsts.values().map(|&first| (first, false)));
        network.chart(&Vec::from_iter(starts), budget)
    }

    /// Adds nodes for the states of each rule, and returns the first of each.
    fn room(&self, network: &mut Network) -> BTreeMap<usize, usize> {
        self.charts.iter().map(|(&rule, chart)| (rule, network.nodes(chart.states.len()))).collect()
    }

    /// Lets a match begin anywhere, in a rule that may return to any of its callers, whose variables are unknown.
    fn add_suffixes(&self, network: &mut Network, start: usize) {
        let (firsts, top) = (self.room(network), network.nodes(self.start.states.len()));
        let ends: BTreeMap<_, _> = self.charts.keys().map(|&rule| (rule, network.nodes(1))).collect();
        let rules = self.charts.iter().map(|(rule, chart)| (chart, firsts[rule], ends[rule]));
        for (chart, first, end) in rules.chain([(&self.start, top, END)]) {
            (first..first + chart.states.len()).for_each(|node| network.jump(start, 0, node));
            network.embed(chart, first, end, |network, _, symbol, target| {
                network.jump(ends[&self.callee(symbol)?], Variables::MAX, first + target);
                None
            });
        }
    }
}
