//! Specs that are written in Rust, so that the compiler checks the arguments of events.
//!
//! A [`Builder`] only writes the text of a spec, which is then checked as any other is.
#![doc = include_str!("../../../docs/library.md")]

mod aggregate;
mod code;
mod event;
mod formula;
mod machine;
mod property;
mod regex;
mod term;
mod types;

use std::fmt;

pub use aggregate::{Window, window};
pub use event::{Event, Pattern, shutdown, startup};
pub use formula::{
    Formula, FormulaOperators, always, always_within, count, eventually, eventually_within, exists, forall,
    historically, historically_within, next, once, once_within, previous, weak_next,
};
use language::LoadError;
use language::value::Literal;
pub use machine::{State, Step, Transition, on, state};
pub use property::Property;
pub use regex::{Regex, RegexOperators, any, prefixes};
pub use term::{ANY, Any, Function, Operand, Term, Variable, variable};
pub use types::{Arguments, Number, Parameters, Scalar};

use crate::{Monitor, Refusal};
use code::quoted;

/// What diagnostics call a spec that is no file.
const SOURCE_NAME: &str = "spec";

/// Why there is no monitor for a spec.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// The spec has errors.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A property is too large.
    #[error(transparent)]
    Refused(#[from] Refusal),
}

impl Monitor {
    /// Loads and compiles the text of a spec that imports nothing.
    pub fn from_text(text: &str) -> Result<Self, BuildError> {
        Ok(Self::new(&language::load_text(SOURCE_NAME, text, &[])?)?)
    }
}

/// A spec in the making. It displays as its text.
#[derive(Default)]
pub struct Builder {
    events: Vec<String>,
    properties: Vec<Property>,
    signatures: Vec<(&'static str, usize)>,
    functions: Vec<crate::Function>,
}

impl Builder {
    /// One with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares an event, with a name for each of the types in `P`.
    pub fn event<P: Parameters>(&mut self, name: &'static str, parameters: P::Names) -> Event<P> {
        let typed = parameters.into_iter().zip(P::TYPES).map(|(name, ty)| format!("{}: {ty}", quoted(name)));
        let event = Event::declared(self.events.len(), name);
        self.events.push(format!("event {}({})", quoted(name), typed.collect::<Vec<_>>().join(", ")));
        event
    }

    /// Lets guards, actions and formulas call a closure, which must give the same result for the same arguments.
    ///
    /// If an argument is null or does not fit its type, the closure is not called and the result is null.
    pub fn function<P: Parameters, R: Scalar>(
        &mut self,
        name: &'static str,
        body: impl for<'a> Fn(P::Values<'a>) -> R + Send + 'static,
    ) -> Function<P, R> {
        self.signatures.push((name, P::TYPES.len()));
        self.functions
            .push(Box::new(move |arguments| P::read(arguments).map_or(Literal::Null, |values| body(values).literal())));
        Function::declared(name)
    }

    /// Starts a property.
    pub fn property(&mut self, name: &str) -> &mut Property {
        self.properties.push_mut(Property::new(name))
    }

    /// Checks and compiles the spec.
    pub fn build(self) -> Result<Monitor, BuildError> {
        let spec = language::load_text(SOURCE_NAME, &self.to_string(), &self.signatures)?;
        Ok(Monitor::with_functions(&spec, self.functions)?)
    }
}

impl fmt::Display for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.events.iter().try_for_each(|event| writeln!(f, "{event}"))?;
        self.properties.iter().try_for_each(|property| writeln!(f, "\n{property}"))
    }
}
