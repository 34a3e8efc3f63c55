//! What has come of a reaction.

use std::path::PathBuf;

use language::reaction::Reaction;
use serde_json::json;

use super::outcome::count;
use super::{Caveat, json};

#[derive(Clone, Debug)]
pub struct Deed {
    pub property: String,
    pub is_of_match: bool,
    /// As the spec has it, without the arguments of a command.
    pub reaction: String,
    /// Those that a command was given.
    pub arguments: Option<Vec<String>>,
    pub pid: Option<i32>,
    /// The thread that was held at its event meanwhile.
    pub tid: Option<i32>,
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    Stopped,
    Signalled,
    Dumped(PathBuf),
    /// With its status, as a shell shows that.
    Ran(i32),
    Failed(String),
    /// So many times, it was not done.
    LeftOut(u64),
    /// So many times, it was done with no report.
    Untold(u64),
}

impl Deed {
    pub fn new(property: &str, is_of_match: bool, reaction: &Reaction) -> Self {
        let (property, reaction) = (property.into(), reaction.to_string());
        Self { property, is_of_match, reaction, arguments: None, pid: None, tid: None, fate: Fate::Untold(0) }
    }

    pub fn with(&self, fate: Fate) -> Self {
        Self { fate, ..self.clone() }
    }

    /// Whether something that the spec asks for has not been done.
    pub(super) fn is_shortfall(&self) -> bool {
        matches!(self.fate, Fate::Failed(_) | Fate::LeftOut(_) | Fate::Ran(1..))
    }

    fn occasion(&self) -> &'static str {
        if self.is_of_match { "match" } else { "violation" }
    }

    pub(super) fn remark(&self) -> Caveat {
        let (pid, arguments) = (self.pid.unwrap_or(0), self.arguments.iter().flatten());
        let reaction = arguments.fold(self.reaction.clone(), |all, argument| format!("{all}, {argument:?}"));
        let held = self.tid.map(|tid| format!(", with thread {tid} at the event")).unwrap_or_default();
        let (what, help) = match &self.fate {
            Fate::Stopped => (
                format!("process {pid} is stopped{held}"),
                Some(format!("look at it with `gdb -p {pid}`; `kill -CONT {pid}` lets it go on")),
            ),
            Fate::Signalled => (format!("`{reaction}` was sent to process {pid}{held}"), None),
            Fate::Dumped(path) => (
                format!(
                    "the core file of process {pid}{held}{} is `{}`",
                    if held.is_empty() { "" } else { "," },
                    path.display()
                ),
                Some("open it with `gdb PROGRAM CORE`, and then `backtrace`".into()),
            ),
            Fate::Ran(0) => (format!("`{reaction}` succeeded"), None),
            Fate::Ran(status) => (format!("`{reaction}` ended with status {status}"), None),
            Fate::Failed(why) => (format!("`{reaction}` failed: {why}"), None),
            Fate::LeftOut(times) => {
                (format!("`{reaction}` was left out {}, beyond its limit", count(*times, "time")), None)
            }
            Fate::Untold(times) => (format!("`{reaction}` was done {}", count(*times, "more time")), None),
        };
        Caveat { message: format!("on {} of `{}`, {what}", self.occasion(), self.property), help }
    }

    pub(super) fn json(&self) -> String {
        let (Self { property, reaction, pid, tid, .. }, Caveat { message, help }) = (self, self.remark());
        let mut fields = json!({
            "property": property, "on": self.occasion(), "reaction": reaction, "pid": pid, "tid": tid,
            "message": message,
        });
        help.iter().for_each(|help| fields["help"] = json!(help));
        self.arguments.iter().for_each(|arguments| fields["arguments"] = json!(arguments));
        let (outcome, detail) = match &self.fate {
            Fate::Stopped | Fate::Signalled => ("done", None),
            Fate::Dumped(path) => ("done", Some(("core", json!(path.to_string_lossy())))),
            Fate::Ran(status) => (if *status == 0 { "done" } else { "failed" }, Some(("status", json!(status)))),
            Fate::Failed(why) => ("failed", Some(("cause", json!(why)))),
            Fate::LeftOut(times) => ("left_out", Some(("count", json!(times)))),
            Fate::Untold(times) => ("done", Some(("count", json!(times)))),
        };
        fields["outcome"] = outcome.into();
        detail.into_iter().for_each(|(name, value)| fields[name] = value);
        json::line("reaction", &fields)
    }
}
