//! What a property may say but seldom means. Only its text shows these, so lowering notes them for a linter.

use crate::pointcut::Origin;

/// A place in a property that may not mean what it seems to.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    /// Where it is written.
    pub origin: Origin,
    /// What is written there.
    pub kind: Doubtful,
}

/// What a [`Doubt`] is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubtful {
    /// A name in an event pattern that stands for `_`. In a machine, only one that is near a quantified variable.
    Wildcard {
        /// As it is written.
        name: String,
        /// The quantified variable that is spelt most like it. It is the same name if a `def` hides the variable.
        near: Option<String>,
    },
    /// An `always` that starts the premise of an `implies`, with no parentheses to show that it ends there.
    AlwaysInPremise,
    /// A string that stands for a parameter with no type.
    UntypedText(String),
}
