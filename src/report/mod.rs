//! Presents findings: names their addresses, drops repeats, and writes them in each format.

mod answer;
mod call_site;
mod deed;
mod documents;
mod escape;
mod estimates;
mod events;
mod excuses;
mod finding;
mod graph;
mod json;
mod lock_names;
mod locks;
mod merge;
mod outcome;
mod output;
mod printer;
mod profile;
mod properties;
mod raw;
mod repeats;
mod reporter;
mod resolver;
mod saved;
mod shown_by;
mod source;
mod sources;
mod stripped;
mod summary;
#[cfg(test)]
mod tests;
mod text;
mod trace;
mod trail;
mod trials;
mod values;
mod violation;

pub use answer::answer_line;
pub use call_site::{focus, focus_pair, innermost_own, is_lambda, is_vague};
pub use deed::{Deed, Fate};
pub use escape::{for_terminal, in_json};
pub use estimates::Estimated;
pub use events::EventLines;
pub use finding::{Finding, Frame, ModuleAddress, Severity, Stack, Step};
pub use graph::GraphReport;
pub use json::line as json_line;
pub use lock_names::split_bit;
pub use locks::classes::{ClassEdge, ClassEnd, against_hierarchy, class_cycle};
pub use locks::races::{RaceFinding, RaceProblem, Racer};
pub use locks::wording;
pub use merge::Report;
pub use outcome::{Outcome, count, join, list};
pub use output::Output;
pub use printer::Printer;
pub use profile::{Sample, Times};
pub use properties::{LiveViolation, Place};
pub use raw::{CycleEdge, Latency, LockFinding, LockProblem, LockRef, Stuck, Taken, ThreadRef, Whereabouts};
pub use repeats::fingerprint;
pub use reporter::Reporter;
pub use resolver::{Resolver, is_runtime, with_deep_stack};
pub use saved::Rigour;
pub use shown_by::Showing;
pub use stripped::{Debugging, mismatch};
pub use summary::{EventSummary, LockSummary, Probed, Summary, Watched};
pub use trace::{LockTraceReport, TraceReport, doubts, misspelling};
pub use trials::{Suspect, Trial};
pub use values::literal;

/// What a report of findings is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// For people
    #[default]
    Text,
    /// One JSON object a line
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for the test results of a CI system
    Junit,
    /// One page, with source, graphs and timelines
    Html,
}

impl From<Format> for Form {
    fn from(format: Format) -> Self {
        if format == Format::Text { Self::Text } else { Self::Json }
    }
}

impl Form {
    pub fn is_document(self) -> bool {
        self.document().is_some()
    }

    fn document(self) -> Option<documents::Document> {
        match self {
            Self::Text | Self::Json => None,
            Self::Sarif => Some(documents::Document::Sarif),
            Self::Junit => Some(documents::Document::Junit),
            Self::Html => Some(documents::Document::Html),
        }
    }
}

/// How records are written, each as it comes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON object a line
    Json,
}

/// Something that limits what the run could see. It is written at once, and once only.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
pub struct Caveat {
    /// What is wrong, as a clause.
    pub message: String,
    /// What would cure it, as a clause.
    pub help: Option<String>,
}
