//! Patterns of events, by what is left of them to match after each event.

use std::collections::BTreeSet;

use language::formula::Regex;
use language::property::Pattern;
use language::value::Literal;

use super::event::Event;

/// A set of sequences. The sets in `Either` and `Both` keep the number of different remainders finite.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rest {
    EmptySequence,
    Event(usize),
    Any,
    Then(Box<Rest>, Box<Rest>),
    Either(BTreeSet<Rest>),
    Both(BTreeSet<Rest>),
    Complement(Box<Rest>),
    Star(Box<Rest>),
    Prefixes(Box<Rest>),
}

const NOTHING: Rest = Rest::Either(BTreeSet::new());

fn then(first: Rest, second: Rest) -> Rest {
    match first {
        Rest::EmptySequence => second,
        Rest::Either(choices) => either(choices.into_iter().map(|choice| then(choice, second.clone()))),
        _ => Rest::Then(first.into(), second.into()),
    }
}

fn either(choices: impl IntoIterator<Item = Rest>) -> Rest {
    let flat = |choice| if let Rest::Either(inner) = choice { inner } else { BTreeSet::from([choice]) };
    Rest::Either(choices.into_iter().flat_map(flat).collect())
}

impl From<&Regex> for Rest {
    fn from(regex: &Regex) -> Self {
        let sequence = |parts: Vec<Self>| parts.into_iter().rfold(Self::EmptySequence, |rest, part| then(part, rest));
        match regex {
            Regex::Event(pattern) => Self::Event(pattern.0),
            Regex::Any => Self::Any,
            Regex::Sequence(parts) => sequence(parts.iter().map(Self::from).collect()),
            Regex::Either(choices) => either(choices.iter().map(Self::from)),
            Regex::Both(parts) => Self::Both(parts.iter().map(Self::from).collect()),
            Regex::Complement(inner) => Self::Complement(Self::from(&**inner).into()),
            Regex::Prefixes(inner) => Self::Prefixes(Self::from(&**inner).into()),
            Regex::Repeat(inner, least, most) => {
                let copies = |count: u32| vec![Self::from(&**inner); count as usize];
                match *most {
                    Some(most) => either((*least..=most).map(|count| sequence(copies(count)))),
                    None => then(sequence(copies(*least)), Self::Star(Self::from(&**inner).into())),
                }
            }
        }
    }
}

/// Reads patterns for one slice.
pub struct Matcher<'a> {
    pub alphabet: &'a [Pattern],
    pub values: &'a [Option<Literal>],
    /// The events that the slice could hold.
    pub possible: &'a [Event],
}

impl Matcher<'_> {
    /// The sequences that match once `event` is put before them.
    pub fn after(&self, rest: &Rest, event: &Event) -> Rest {
        let after = |inner| self.after(inner, event);
        match rest {
            Rest::Event(pattern) if event.matches(&self.alphabet[*pattern], self.values) => Rest::EmptySequence,
            Rest::Event(_) | Rest::EmptySequence => NOTHING,
            Rest::Any => Rest::EmptySequence,
            Rest::Then(first, second) => {
                let in_second = if self.is_matched(first) { after(second) } else { NOTHING };
                either([then(after(first), (**second).clone()), in_second])
            }
            Rest::Either(choices) => either(choices.iter().map(after)),
            Rest::Both(parts) => Rest::Both(parts.iter().map(after).collect()),
            Rest::Complement(inner) => Rest::Complement(after(inner).into()),
            Rest::Star(inner) => then(after(inner), rest.clone()),
            Rest::Prefixes(inner) => Rest::Prefixes(after(inner).into()),
        }
    }

    pub fn after_all<'e>(&self, rest: &Rest, events: impl IntoIterator<Item = &'e Event>) -> Rest {
        events.into_iter().fold(rest.clone(), |rest, event| self.after(&rest, event))
    }

    /// Whether the empty sequence matches.
    pub fn is_matched(&self, rest: &Rest) -> bool {
        match rest {
            Rest::EmptySequence | Rest::Star(_) => true,
            Rest::Event(_) | Rest::Any => false,
            Rest::Then(first, second) => self.is_matched(first) && self.is_matched(second),
            Rest::Either(choices) => choices.iter().any(|choice| self.is_matched(choice)),
            Rest::Both(parts) => parts.iter().all(|part| self.is_matched(part)),
            Rest::Complement(inner) => !self.is_matched(inner),
            Rest::Prefixes(inner) => self.can_match(inner),
        }
    }

    /// Whether any sequence matches.
    pub fn can_match(&self, rest: &Rest) -> bool {
        let mut seen = BTreeSet::new();
        let mut queue = std::collections::VecDeque::from([rest.clone()]);
        while let Some(rest) = queue.pop_front() {
            if self.is_matched(&rest) {
                return true;
            }
            if seen.insert(rest.clone()) {
                queue.extend(self.possible.iter().map(|event| self.after(&rest, event)));
            }
        }
        false
    }
}

impl Rest {
    /// The sequences of which some suffix matches.
    pub fn as_suffix(&self) -> Self {
        then(Self::Star(Self::Any.into()), self.clone())
    }
}
