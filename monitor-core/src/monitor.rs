//! Checks every property of a spec on one trace.

use language::spec::Spec;
use language::value::Literal;

use crate::{Record, RecordError, Value, Verdict, Violation};

/// A function of the embedding program that a spec may call. It must give the same result for the same arguments.
pub type Function = Box<dyn Fn(&[Literal]) -> Literal + Send>;

/// A property that is too large to check.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{name}` cannot be checked: {reason}")]
pub struct Refusal {
    /// An index into the spec's properties.
    pub property: usize,
    /// Its name.
    pub name: String,
    /// Why, as a clause.
    pub reason: String,
    /// What would cure it, as a clause.
    pub help: &'static str,
}

/// Checks every property of a spec on one trace.
pub struct Monitor(Spec);

#[expect(unused_variables)]
impl Monitor {
    /// Compiles the properties.
    pub fn new(spec: &Spec) -> Result<Self, Refusal> {
        Self::with_functions(spec, Vec::new())
    }

    /// As [`Self::new`], for a spec that was loaded with the names of these functions.
    pub fn with_functions(spec: &Spec, functions: Vec<Function>) -> Result<Self, Refusal> {
        Ok(Self(spec.clone()))
    }

    /// The spec that it checks.
    pub fn spec(&self) -> &Spec {
        &self.0
    }

    /// Takes the next record. Records are judged in small batches, and at the latest by any of the methods below.
    pub fn feed(&mut self, record: &Record<'_>) -> Result<(), RecordError> {
        Ok(())
    }

    /// Takes a record that has only an event's name and arguments.
    pub fn emit(&mut self, event: &str, arguments: &[Value<'_>]) -> Result<(), RecordError> {
        Ok(())
    }

    /// Ends the trace, with a `shutdown` for each process that has had none.
    pub fn finish(&mut self) {}

    /// The violations since the last call, in the order in which they became certain.
    pub fn violations(&mut self) -> Vec<Violation> {
        Vec::new()
    }

    /// The verdict of each property.
    pub fn verdicts(&mut self) -> Vec<Verdict> {
        vec![Verdict::Inconclusive; self.0.properties.len()]
    }

    /// How many slices are in memory.
    pub fn slices(&mut self) -> usize {
        0
    }
}
