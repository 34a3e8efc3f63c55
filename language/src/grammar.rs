//! Checked patterns that need more than a finite automaton, because they have a recursive `def` or a local variable.

use crate::formula::Regex;
use crate::property::{PatternId, VariableId};

/// `match R` or `never R`, with the rules that `R` uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Grammar {
    /// Whether it is a `match`.
    pub is_wanted: bool,
    /// `R`
    pub start: Phrase,
    /// Each has a way to end.
    pub rules: Vec<Rule>,
}

/// A nonterminal: a recursive `def`, with all its arguments filled in but for local variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// That of the `def`, so not unique.
    pub name: String,
    /// What its body calls the local variables that it is given. They are distinct.
    pub parameters: Vec<VariableId>,
    /// What it matches.
    pub body: Phrase,
}

/// A set of sequences of events.
#[derive(Clone, Debug, PartialEq)]
pub enum Phrase {
    /// A part with no rule or local variable in it.
    Regular(Regex),
    /// One event that matches a pattern with local variables. It binds those that have no value yet.
    Binding(PatternId),
    /// A match of the rule at this index, with a distinct local variable for each parameter.
    Rule(usize, Vec<VariableId>),
    /// `exists x, y . R`
    Exists(Vec<VariableId>, Box<Phrase>),
    /// `R; S`
    Sequence(Vec<Phrase>),
    /// `R | S`
    Either(Vec<Phrase>),
    /// At least and at most so many times.
    Repeat(Box<Phrase>, u32, Option<u32>),
    /// `prefixes(R)`
    Prefixes(Box<Phrase>),
}

impl Phrase {
    /// The phrases directly inside it.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Regular(_) | Self::Binding(_) | Self::Rule(..) => &[],
            Self::Sequence(parts) | Self::Either(parts) => parts,
            Self::Exists(_, inner) | Self::Repeat(inner, ..) | Self::Prefixes(inner) => std::slice::from_ref(inner),
        }
    }
}
