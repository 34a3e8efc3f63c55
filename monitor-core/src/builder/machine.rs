//! States and their transitions.

use std::fmt;

use super::code::quoted;
use super::event::Pattern;
use super::formula::Formula;
use super::term::{Operand, Variable};

/// A state of a machine.
#[derive(Clone, Debug)]
#[must_use]
pub struct State {
    name: String,
    /// `pending` and its message, if it is.
    pending: String,
    skips: bool,
    transitions: Vec<Transition>,
}

/// A transition that has no target yet.
#[derive(Clone, Debug)]
#[must_use]
pub struct Step {
    pattern: Pattern,
    guard: Option<Formula>,
    actions: Vec<String>,
}

/// A way out of a state.
#[derive(Clone, Debug)]
#[must_use]
pub struct Transition(String);

/// A state that takes the first of these transitions that applies, and fails if none does.
pub fn state(name: &str, transitions: impl IntoIterator<Item = Transition>) -> State {
    State { name: quoted(name), pending: String::new(), skips: false, transitions: transitions.into_iter().collect() }
}

/// Starts a transition for the events that match.
pub fn on(pattern: Pattern) -> Step {
    Step { pattern, guard: None, actions: Vec::new() }
}

impl State {
    /// It stays if no transition applies.
    pub fn skip(self) -> Self {
        Self { skips: true, ..self }
    }

    /// Ending here fails.
    pub fn pending(self) -> Self {
        Self { pending: "pending ".to_owned(), ..self }
    }

    /// Ending here fails, with a message in which `{name}` is the value of a variable.
    pub fn pending_with(self, message: &str) -> Self {
        Self { pending: format!("pending {message:?} "), ..self }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}{}state {} {{", self.pending, if self.skips { "skip " } else { "" }, self.name)?;
        self.transitions.iter().try_for_each(|transition| writeln!(f, "        {}", transition.0))?;
        f.write_str("    }")
    }
}

impl Step {
    /// Only if this holds too.
    pub fn when(self, condition: impl Into<Formula>) -> Self {
        let condition = condition.into();
        Self { guard: Some(if let Some(guard) = self.guard { guard & condition } else { condition }), ..self }
    }

    /// Gives a value to a `var`, after the actions before it.
    pub fn set<T>(mut self, variable: Variable<T>, value: impl Operand<T>) -> Self {
        self.actions.push(format!("{} = {}", variable.code(), value.code()));
        self
    }

    /// It leads to the state of this name.
    pub fn goto(self, state: &str) -> Transition {
        self.to(&quoted(state))
    }

    /// The slice succeeds for good.
    pub fn ok(self) -> Transition {
        self.to("ok")
    }

    /// The slice fails.
    pub fn error(self) -> Transition {
        self.to("error")
    }

    /// The slice fails, with a message in which `{name}` is the value of a variable.
    pub fn error_with(self, message: &str) -> Transition {
        self.to(&format!("error {message:?}"))
    }

    fn to(self, target: &str) -> Transition {
        let guard = self.guard.map(|guard| format!(" if {}", guard.0)).unwrap_or_default();
        let keyword = if self.actions.is_empty() { "" } else { " do " };
        Transition(format!("{}{guard}{keyword}{} -> {target}", self.pattern.0, self.actions.join(", ")))
    }
}
