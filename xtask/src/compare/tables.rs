//! The tables of the comparison.

use super::tool::Tool;
use super::verdict::Verdict;
use super::{Row, SUITES};
use crate::bench::table::Table;

pub fn of(rows: &[Row]) -> String {
    let mut totals = Table::new(["Cases", "Tool", "Right", "Missed", "False alarm", "Not run"]);
    let mut add = |title: &str, is_counted: &dyn Fn(&Row) -> bool| {
        let rows: Vec<_> = rows.iter().filter(|row| is_counted(row)).collect();
        for (index, tool) in Tool::ALL.iter().enumerate().filter(|_| !rows.is_empty()) {
            let count = |verdict| rows.iter().filter(|row| row.verdicts[index] == verdict).count();
            let [right, missed, false_alarms] = [Verdict::Right, Verdict::Missed, Verdict::FalseAlarm].map(count);
            let title = if index == 0 { format!("{title} ({})", rows.len()) } else { String::new() };
            let not_run = rows.len() - right - missed - false_alarms;
            totals.row([&title, &tool.name(), &right, &missed, &false_alarms, &not_run]);
        }
    };
    add("All", &|_| true);
    add("Those that all three run", &|row| row.verdicts.iter().all(|verdict| verdict.has_run()));
    SUITES.into_iter().for_each(|suite| add(&format!("`{suite}`"), &|row| row.suite == suite));

    let [first, second, third] = Tool::ALL.map(Tool::name);
    let mut cases = Table::new(["Case", first, second, third]);
    for Row { name, verdicts: [first, second, third], .. } in rows {
        if [first, second, third] != [&Verdict::Right; 3] {
            cases.row([&format!("`{name}`"), first, second, third]);
        }
    }
    format!("{totals}\nAll three are right on every case but these:\n\n{cases}")
}
