//! What a report says besides its findings and caveats, in words.

use serde_json::Value;

use crate::report::finding::{Finding, Severity};
use crate::report::profile::Profile;
use crate::report::saved::Saved;
use crate::report::{Caveat, Format, answer::answer_text};
use crate::triage::{Identity, Standing};

pub const UNFINISHED: &str = "the run did not get to its end, so the lack of a finding proves nothing";

impl Saved {
    /// The remarks, answers, reactions and the like, each with the type of its record.
    pub(super) fn asides(&self) -> impl Iterator<Item = (&str, String)> {
        let others = self.others.iter().filter_map(|record| Some((record["type"].as_str()?, told(record)?)));
        self.remarks.iter().map(|remark| ("remark", remark.in_one_line())).chain(others)
    }

    pub(super) fn summary_lines(&self) -> Vec<&str> {
        let lines = self.summary.iter().filter_map(|summary| summary["text"].as_array()).flatten();
        lines.filter_map(Value::as_str).collect()
    }

    pub(super) fn verdicts(&self) -> impl Iterator<Item = (&str, &str)> {
        let verdicts = self.summary.iter().filter_map(|summary| summary["verdicts"].as_object()).flatten();
        verdicts.filter_map(|(property, verdict)| Some((property.as_str(), verdict.as_str()?)))
    }

    /// Whether a finding makes the exit status 66.
    pub(super) fn fails(&self, finding: &Finding, identity: &Identity) -> bool {
        identity.standing == Standing::New
            && finding.extra.kind != monitor_core::Kind::Matched
            && !self.rigour.accepts_all
            && (self.rigour.is_strict || finding.severity == Severity::Error)
    }
}

impl Caveat {
    pub(super) fn in_one_line(&self) -> String {
        self.help.iter().fold(self.message.clone(), |message, help| format!("{message}; help: {help}"))
    }
}

fn told(record: &Value) -> Option<String> {
    let text = match record["type"].as_str()? {
        "lock_profile" => {
            let mut profile = Profile::default();
            profile.add_saved(record, |class, site| (class, site)).ok()?;
            profile.record(Format::Text)
        }
        "answer" => answer_text(record["property"].as_str()?, &Caveat::of_record(record).message),
        _ if record["message"].is_string() => Caveat::of_record(record).in_one_line(),
        _ => record.to_string(),
    };
    Some(text.trim_end().into())
}
