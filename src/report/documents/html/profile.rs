//! The profile of locks, as a table with bars.

use std::time::Duration;

use maud::{Markup, html};
use serde::Deserialize;

use super::sources::Sources;
use super::text::{Prose, Text};
use super::{locks, wide};
use crate::report::finding::Frame;
use crate::report::outcome::count;
use crate::report::saved::{Saved, SavedFrame};

pub const RECORD: &str = "lock_profile";
const MOST_ROWS: usize = 200;

#[derive(Deserialize)]
struct Profile {
    longer_than: f64,
    sites: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    class: Option<String>,
    kind: String,
    site: SavedFrame,
    at: String,
    waits: Times,
    holds: Times,
}

#[derive(Deserialize)]
struct Times {
    count: u64,
    total: f64,
    longest: f64,
}

/// Merged reports have a profile each.
pub fn write(report: &Saved, sources: &mut Sources) -> Option<Markup> {
    let records = Vec::from_iter(report.others.iter().filter(|record| record["type"] == RECORD));
    (!records.is_empty() || locks::are_watched(report)).then(|| {
        html! {
            @if records.is_empty() {
                p.quiet { (Prose("Locks were not timed. Run with `--profile-locks` to see the long waits and holds here.")) }
            }
            @for record in records {
                @match Profile::deserialize(record) {
                    Ok(profile) => (table(profile, sources)),
                    Err(error) => p { "This profile is damaged: " (Text(error.to_string())) },
                }
            }
        }
    })
}

fn table(Profile { longer_than, sites }: Profile, sources: &mut Sources) -> Markup {
    let most = sites.iter().map(|row| row.waits.total.max(row.holds.total)).fold(f64::MIN_POSITIVE, f64::max);
    let (least, all) = (time(longer_than), sites.len());
    if sites.is_empty() {
        return html! { p { "No wait or hold of over " (least) " ended while it was watched." } };
    }
    let table = html! {
        table {
            tr {
                th { "Lock and site" }
                @for noun in ["Waits", "Holds"] { th.number { (noun) } th.number { "Total" } th.number { "Longest" } }
            }
            @for Row { class, kind, site, at, waits, holds } in sites.into_iter().take(MOST_ROWS) {
                @let site = Frame::from(site);
                tr {
                    td {
                        @if let Some(class) = class { code { (Text(class)) } } @else { "a " (Text(kind)) }
                        (if at == "release" { " released in " } else { " in " }) bdi { (Text(site.to_string())) }
                        @if let Some(line) = site.location.as_ref().ok().and_then(|at| sources.at(at)?.line(at.line)) {
                            div.line { (Text(line.trim())) }
                        }
                    }
                    (figures(&waits, "wait", most)) (figures(&holds, "hold", most))
                }
            }
        }
    };
    html! {
        p.legend {
            "The waits and holds of over " (least) " that ended, worst first."
            @if all > MOST_ROWS { " " (Prose("`--format json` has ")) (count((all - MOST_ROWS) as u64, "more site")) "." }
        }
        (wide("rows", table))
    }
}

fn figures(&Times { count, total, longest }: &Times, class: &str, most: f64) -> Markup {
    html! {
        @if count == 0 { @for _ in 0..3 { td.number.quiet { "–" } } } @else {
            td.number { (count) }
            td.number {
                (time(total)) " "
                svg class={ "bar " (class) } width="80" height="5" aria-hidden="true" {
                    rect width=(format!("{:.1}%", (100. * total / most).max(1.))) height="5" {}
                }
            }
            td.number { (time(longest)) }
        }
    }
}

fn time(seconds: f64) -> String {
    format!("{:.1?}", Duration::try_from_secs_f64(seconds).unwrap_or_default())
}
