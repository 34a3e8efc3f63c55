//! The table of verdicts that ends a check.

use crate::report::outcome::count;
use crate::report::{Estimated, Outcome, estimates};

pub struct Row<'a> {
    pub name: &'a str,
    /// As JSON has it.
    pub verdict: String,
    /// With those that are known or suppressed.
    pub violations: u64,
    pub matches: u64,
    pub shown: u64,
    pub estimate: Option<&'a Estimated>,
}

pub fn table(rows: &[Row], outcome: &Outcome) -> Vec<String> {
    let width = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0);
    let line = |row: &Row| {
        let estimate = row.estimate.filter(|_| row.verdict == "unknown");
        let excused = outcome.excuses.of(row.name);
        let others = if excused > 0 { format!(", and {excused} known or suppressed") } else { String::new() };
        let tally = match (row.violations - excused, row.shown) {
            (0, _) if excused > 0 => format!(" ({excused} known or suppressed)"),
            (0, _) => estimate.map(|it| format!(", and {}", estimates::text(it))).unwrap_or_default(),
            (all, shown) if all <= shown => format!(" ({}{others})", count(all, "violation")),
            (all, shown) => format!(" ({all} violations, {shown} shown{others})"),
        };
        let matches = match row.matches {
            0 => String::new(),
            1 => ", 1 match".into(),
            all => format!(", {all} matches"),
        };
        format!("{:width$}  {}{tally}{matches}", row.name, row.verdict.replace('_', " "))
    };
    rows.iter().map(line).collect()
}
