//! Writes the profile of locks, for people and for scripts.

use std::fmt::Write;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Row, Times};
use crate::report::escape::for_terminal;
use crate::report::json;
use crate::report::outcome::count;
use crate::report::source::Excerpt;
use crate::report::sources::Sources;

/// The text has this many rows. JSON has them all.
const MOST_SHOWN: usize = 12;

pub fn text(least: Duration, rows: &[Row]) -> String {
    if rows.is_empty() {
        return format!("lock profile: no wait or hold of over {least:?} ended while it was watched\n\n");
    }
    let mut text = format!("lock profile: the waits and holds of over {least:?}, worst first\n");
    let columns = |[count, total, longest]: [&str; 3]| format!("{count:>7} {total:>8} {longest:>8}");
    let heading = ["waits", "holds"].map(|noun| columns([noun, "total", "longest"])).join(" ");
    _ = writeln!(text, "{heading}  lock and site");
    let sources = &mut Sources::default();
    for row in rows.iter().take(MOST_SHOWN) {
        let figures = [row.waits, row.holds].map(|Times { count, total, longest }| match count {
            0 => columns(["-"; 3]),
            _ => columns([&count.to_string(), &rounded(total), &rounded(longest)]),
        });
        let lock = row.class.as_ref().map_or_else(|| format!("a {}", row.kind), |class| format!("`{class}`"));
        let verb = if row.is_release { "released in" } else { "in" };
        _ = writeln!(text, "{}  {}", figures.join(" "), for_terminal(&format!("{lock} {verb} {}", row.site)));
        if let Some(line) = row.site.location.as_ref().ok().and_then(|location| Excerpt::read(&[location], sources)) {
            _ = writeln!(text, "{:width$}    | {}", "", line.text.trim(), width = heading.len());
        }
    }
    text += "  = note: shorter ones are left out, and so are those that had not ended\n";
    if let more @ 1.. = rows.len().saturating_sub(MOST_SHOWN) {
        _ = writeln!(text, "  = note: `--format json` has {}", count(more as u64, "more site"));
    }
    text + "\n"
}

pub fn rounded(nanoseconds: u64) -> String {
    format!("{:.1?}", Duration::from_nanos(nanoseconds))
}

pub fn json(least: Duration, rows: &[Row]) -> String {
    let seconds = |nanoseconds: u64| nanoseconds as f64 / 1e9;
    let times = |it: Times| json!({ "count": it.count, "total": seconds(it.total), "longest": seconds(it.longest) });
    let row = |row: &Row| {
        json!({
            "class": row.class,
            "kind": &*row.kind,
            "site": json::frame(&row.site),
            "at": if row.is_release { "release" } else { "acquire" },
            "waits": times(row.waits),
            "holds": times(row.holds),
        })
    };
    let sites: Vec<Value> = rows.iter().map(row).collect();
    json::line("lock_profile", &json!({ "longer_than": least.as_secs_f64(), "sites": sites }))
}
