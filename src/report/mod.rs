//! Presents findings: names their addresses, drops repeats, and writes text or JSON Lines.

mod answer;
mod call_site;
mod deed;
mod escape;
mod estimates;
mod events;
mod finding;
mod graph;
mod json;
mod lock_names;
mod locks;
mod outcome;
mod output;
mod printer;
mod profile;
mod properties;
mod raw;
mod repeats;
mod reporter;
mod resolver;
mod source;
mod summary;
#[cfg(test)]
mod tests;
mod text;
mod trace;
mod trials;
mod values;
mod violation;

pub use answer::answer_line;
pub use call_site::{focus, focus_pair};
pub use deed::{Deed, Fate};
pub use escape::{for_terminal, in_json};
pub use estimates::Estimated;
pub use events::EventLines;
pub use finding::{Finding, Frame, ModuleAddress};
pub use graph::GraphReport;
pub use lock_names::split_bit;
pub use locks::classes::{ClassEdge, ClassEnd, against_hierarchy, class_cycle};
pub use locks::races::{RaceFinding, RaceProblem, Racer};
pub use locks::wording;
pub use outcome::{Outcome, count, list};
pub use output::Output;
pub use profile::{Sample, Times};
pub use properties::{LiveViolation, Place};
pub use raw::{CycleEdge, Latency, LockFinding, LockProblem, LockRef, Stuck, Taken, ThreadRef, Whereabouts};
pub use repeats::fingerprint;
pub use reporter::Reporter;
pub use resolver::Resolver;
pub use resolver::is_runtime;
pub use summary::{EventSummary, LockSummary, Probed, Summary, Watched};
pub use trace::{LockTraceReport, TraceReport, doubts, misspelling};
pub use trials::{Suspect, Trial};

/// How reports are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON object a line
    Json,
}

/// Something that limits what the run could see. It is written at once, and once only.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Caveat {
    /// What is wrong, as a clause.
    pub message: String,
    /// What would cure it, as a clause.
    pub help: Option<String>,
}
