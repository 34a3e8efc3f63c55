//! Grammars, by trying every way to split the events, every value of each local variable, and each rule until nothing
//! more is found.

use std::collections::{BTreeMap, BTreeSet};

use language::grammar::{Grammar, Phrase};
use language::property::VariableId;
use language::value::Literal;

use super::event::Event;
use super::pattern::{Matcher, Rest};
use super::value::{distinct, fresh, product};

type Places = BTreeSet<usize>;
/// For each local variable, an index into the values.
type Locals = BTreeMap<VariableId, usize>;

/// The first so many events. If it is open, any further ones may follow, which all count as being at its end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Text {
    length: usize,
    is_open: bool,
}

pub struct Parser<'a> {
    grammar: &'a Grammar,
    matcher: &'a Matcher<'a>,
    events: Vec<&'a Event>,
    values: Vec<Literal>,
    /// Where a rule is known to end, by its arguments, its start and its text.
    known: BTreeMap<(usize, Vec<usize>, usize, Text), Places>,
}

impl<'a> Parser<'a> {
    pub fn new(grammar: &'a Grammar, matcher: &'a Matcher<'a>, events: Vec<&'a Event>) -> Self {
        let seen = events.iter().flat_map(|event| event.arguments.iter().cloned());
        let values = distinct(seen.chain([fresh("local")]).collect::<Vec<_>>());
        Self { grammar, matcher, events, values, known: BTreeMap::new() }
    }

    /// Whether the events match.
    pub fn matches(&mut self) -> bool {
        self.solve(0, false).contains(&self.events.len())
    }

    /// Whether they are the beginning of a match.
    pub fn is_prefix(&mut self) -> bool {
        self.solve(0, true).contains(&self.events.len())
    }

    /// How many events there are up to each that completes a match, wherever that began.
    pub fn completions(&mut self) -> Places {
        (0..=self.events.len()).flat_map(|from| self.solve(from, false)).filter(|&end| end > 0).collect()
    }

    fn solve(&mut self, from: usize, is_open: bool) -> Places {
        let (grammar, text) = (self.grammar, Text { length: self.events.len(), is_open });
        loop {
            let before = self.known.clone();
            for question @ (rule, arguments, from, text) in before.keys().rev() {
                let rule = &grammar.rules[*rule];
                let locals = rule.parameters.iter().copied().zip(arguments.iter().copied()).collect();
                let ends = self.ends(&rule.body, &locals, *from, *text);
                self.known.insert(question.clone(), ends);
            }
            let ends = self.ends(&grammar.start, &Locals::new(), from, text);
            if self.known == before {
                return ends;
            }
        }
    }

    fn ends(&mut self, phrase: &Phrase, locals: &Locals, from: usize, text: Text) -> Places {
        match phrase {
            Phrase::Regular(regex) => {
                let (mut rest, mut ends) = (Rest::from(regex), Places::new());
                for place in from..text.length {
                    ends.extend(self.matcher.is_matched(&rest).then_some(place));
                    rest = self.matcher.after(&rest, self.events[place]);
                }
                let takes_all =
                    if text.is_open { self.matcher.can_match(&rest) } else { self.matcher.is_matched(&rest) };
                ends.into_iter().chain(takes_all.then_some(text.length)).collect()
            }
            Phrase::Binding(_) if from == text.length => text.is_open.then_some(from).into_iter().collect(),
            Phrase::Binding(pattern) => {
                let mut values = self.matcher.values.to_vec();
                locals.iter().for_each(|(variable, &value)| values[variable.0] = Some(self.values[value].clone()));
                self.events[from]
                    .matches(&self.matcher.alphabet[pattern.0], &values)
                    .then_some(from + 1)
                    .into_iter()
                    .collect()
            }
            Phrase::Rule(rule, arguments) => {
                let arguments = arguments.iter().map(|variable| locals[variable]).collect();
                self.known.entry((*rule, arguments, from, text)).or_default().clone()
            }
            Phrase::Exists(variables, inner) => {
                let choices = product(&vec![Vec::from_iter(0..self.values.len()); variables.len()]);
                let with =
                    |choice: Vec<_>| locals.clone().into_iter().chain(variables.iter().copied().zip(choice)).collect();
                choices.into_iter().flat_map(|choice| self.ends(inner, &with(choice), from, text)).collect()
            }
            Phrase::Either(parts) => parts.iter().flat_map(|part| self.ends(part, locals, from, text)).collect(),
            Phrase::Sequence(parts) => {
                parts.iter().fold([from].into(), |places, part| self.after(part, locals, &places, text))
            }
            &Phrase::Repeat(ref inner, least, most) => {
                let mut ends = (0..least).fold([from].into(), |places, _| self.after(inner, locals, &places, text));
                for _ in least..most.unwrap_or(u32::MAX) {
                    let more = self.after(inner, locals, &ends, text);
                    if more.is_subset(&ends) {
                        break;
                    }
                    ends.extend(more);
                }
                ends
            }
            Phrase::Prefixes(inner) => {
                let is_prefix =
                    |&length: &usize| self.ends(inner, locals, from, Text { length, is_open: true }).contains(&length);
                (from..=text.length).filter(is_prefix).collect()
            }
        }
    }

    fn after(&mut self, phrase: &Phrase, locals: &Locals, places: &Places, text: Text) -> Places {
        places.iter().flat_map(|&from| self.ends(phrase, locals, from, text)).collect()
    }
}
