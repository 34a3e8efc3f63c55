//! The clauses of a property.

use std::fmt;

use language::property::{Semantics, Severity};

use super::code::quoted;
use super::event::Pattern;
use super::formula::Formula;
use super::machine::State;
use super::regex::Regex;
use super::term::{Operand, Variable};

/// A property in the making. It needs one body: [`Self::machine`], [`Self::matches`], [`Self::never`] or [`Self::assert`].
#[derive(Debug)]
pub struct Property {
    name: String,
    clauses: Vec<String>,
}

impl Property {
    pub(super) fn new(name: &str) -> Self {
        Self { name: quoted(name), clauses: Vec::new() }
    }

    fn add(&mut self, clause: impl fmt::Display) -> &mut Self {
        self.clauses.push(clause.to_string());
        self
    }

    /// `for each variable`. One called `thread` that no pattern has is the thread of the event.
    pub fn for_each<T>(&mut self, variable: Variable<T>) -> &mut Self {
        self.add(format_args!("for each {}", variable.code()))
    }

    /// `for some variable`
    pub fn for_some<T>(&mut self, variable: Variable<T>) -> &mut Self {
        self.add(format_args!("for some {}", variable.code()))
    }

    /// `for at least percent% of variable`
    pub fn for_at_least<T>(&mut self, percent: f64, variable: Variable<T>) -> &mut Self {
        self.add(format_args!("for at least {}% of {}", percent.code(), variable.code()))
    }

    /// `var variable = first`: one for each slice.
    pub fn var<T>(&mut self, variable: Variable<T>, first: impl Operand<T>) -> &mut Self {
        self.add(format_args!("var {} = {}", variable.code(), first.code()))
    }

    /// `global var variable = first`: one for all slices.
    pub fn global_var<T>(&mut self, variable: Variable<T>, first: impl Operand<T>) -> &mut Self {
        self.add(format_args!("global var {} = {}", variable.code(), first.code()))
    }

    /// `let variable = value`, which may have the aggregates of a [`window`](super::window).
    pub fn define<T>(&mut self, variable: Variable<T>, value: impl Operand<T>) -> &mut Self {
        self.add(format_args!("let {} = {}", variable.code(), value.code()))
    }

    /// `answer variable`, which makes it a query. A second call asks for one more.
    pub fn answer<T>(&mut self, variable: Variable<T>) -> &mut Self {
        match self.clauses.iter_mut().find(|clause| clause.starts_with("answer ")) {
            Some(clause) => *clause += &format!(", {}", variable.code()),
            None => self.clauses.push(format!("answer {}", variable.code())),
        }
        self
    }

    /// A state machine that starts in the first of these.
    pub fn machine(&mut self, states: impl IntoIterator<Item = State>) -> &mut Self {
        states.into_iter().fold(self, Self::add)
    }

    /// `match regex`
    pub fn matches(&mut self, regex: impl Into<Regex>) -> &mut Self {
        self.add(format_args!("match {}", regex.into().0))
    }

    /// `never regex`
    pub fn never(&mut self, regex: impl Into<Regex>) -> &mut Self {
        self.add(format_args!("never {}", regex.into().0))
    }

    /// `assert formula`
    pub fn assert(&mut self, formula: impl Into<Formula>) -> &mut Self {
        self.add(format_args!("assert {}", formula.into().0))
    }

    /// `assuming formula`
    pub fn assuming(&mut self, formula: impl Into<Formula>) -> &mut Self {
        self.add(format_args!("assuming {}", formula.into().0))
    }

    /// Lets it see these events too.
    pub fn alphabet(&mut self, pattern: Pattern) -> &mut Self {
        self.add(format_args!("alphabet {}", pattern.0))
    }

    /// What to say of a violation. `{name}` is the value of a variable.
    pub fn report(&mut self, message: &str) -> &mut Self {
        self.add(format_args!("report {message:?}"))
    }

    /// How much a violation matters.
    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.add(match severity {
            Severity::Error => "severity error",
            Severity::Warning => "severity warning",
            Severity::Note => "severity note",
        })
    }

    /// How its formula is read on a trace that has an end.
    pub fn semantics(&mut self, semantics: Semantics) -> &mut Self {
        self.add(match semantics {
            Semantics::Anticipatory => "",
            Semantics::Fltl => "semantics fltl",
            Semantics::Fltl4 => "semantics fltl4",
            Semantics::Weak => "semantics weak",
            Semantics::Strong => "semantics strong",
            Semantics::Ltl3 => "semantics ltl3",
            Semantics::RvLtl => "semantics rv_ltl",
        })
    }

    /// `on violation reset`
    pub fn reset_on_violation(&mut self) -> &mut Self {
        self.add("on violation reset")
    }

    /// `on match note`, so that [`Monitor::matches`](crate::Monitor::matches) has its matches.
    pub fn note_matches(&mut self) -> &mut Self {
        self.add("on match note")
    }

    /// `on match reset`
    pub fn reset_on_match(&mut self) -> &mut Self {
        self.add("on match reset")
    }

    /// `enforce return`, so that [`Monitor::objector`](crate::Monitor::objector) asks it.
    pub fn enforce(&mut self) -> &mut Self {
        self.add("enforce return")
    }

    /// All processes share its slices.
    pub fn across_processes(&mut self) -> &mut Self {
        self.add("across processes")
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "property {} {{", self.name)?;
        self.clauses.iter().try_for_each(|clause| writeln!(f, "    {clause}"))?;
        f.write_str("}")
    }
}
