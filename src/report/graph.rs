//! Reports the cycles of merged lock graphs.

use serde_json::{Value, json};

use super::finding::Finding;
use super::outcome::count;
use super::printer::{Conclusion, Printer};
use super::{Caveat, Outcome};
use crate::locks::LockProperty;

pub struct GraphReport {
    pub files: usize,
    pub classes: usize,
    pub edges: usize,
    pub findings: Vec<Finding>,
    pub remarks: Vec<Caveat>,
    pub caveats: Vec<Caveat>,
}

impl GraphReport {
    pub fn write(&self, mut printer: Printer) -> Outcome {
        self.findings.iter().for_each(|finding| printer.finding(finding));
        self.remarks.iter().for_each(|remark| printer.remark(remark));
        self.caveats.iter().for_each(|caveat| printer.caveat(caveat));
        printer.finish(self)
    }

    fn doubt(&self) -> Option<String> {
        (self.edges == 0).then(|| "no locks of two classes were held together".into())
    }
}

impl Conclusion for GraphReport {
    fn json(&self, outcome: &Outcome) -> String {
        let is_sure = self.doubt().is_none() && self.remarks.is_empty() && self.caveats.is_empty();
        let verdict = |name| match outcome.violated.contains(name) {
            true => "false",
            false if is_sure => "true",
            false => "unknown",
        };
        let names = [LockProperty::Order, LockProperty::LatentOrder].map(LockProperty::name);
        let verdicts = Value::from_iter(names.map(|name| (name, verdict(name))));
        let Self { files, classes, edges, .. } = self;
        outcome.summary(json!({ "files": files, "classes": classes, "edges": edges, "verdicts": verdicts }))
    }

    fn text(&self, outcome: &Outcome) -> String {
        let [files, classes, edges] = [(self.files, "file"), (self.classes, "class"), (self.edges, "edge")]
            .map(|(n, noun)| count(n as u64, noun));
        let headline = outcome.headline(self.doubt(), "no cycles between classes");
        format!("rvtrace: {headline}; merged {files}, with {classes} and {edges}\n")
    }
}
