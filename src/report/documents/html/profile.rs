//! The profile of locks, as a table with bars.

use maud::{Markup, html};

use super::text::{Prose, Text};
use super::{locks, wide};
use crate::report::outcome::count;
use crate::report::profile::{Profile, Row, Times, rounded};
use crate::report::saved::Saved;
use crate::report::sources::Sources;

pub const RECORD: &str = "lock_profile";
const MOST_ROWS: usize = 200;
const UNTIMED: &str = "Locks were not timed. Run with `--profile-locks` to see the long waits and holds here.";

pub fn write(report: &Saved, sources: &mut Sources) -> Option<Markup> {
    let (mut profile, mut records) = (Profile::default(), report.others.iter().filter(|it| it["type"] == RECORD));
    if let Err(error) = records.try_for_each(|record| profile.add_saved(record, |class, site| (class, site))) {
        return Some(html! { p { "The profile is damaged: " (Text(error.to_string())) } });
    }
    match profile.least {
        Some(least) => Some(table(&format!("{least:?}"), profile.worst_first(), sources)),
        None => locks::are_watched(report).then(|| html! { p.quiet { (Prose(UNTIMED)) } }),
    }
}

fn table(least: &str, sites: Vec<Row>, sources: &mut Sources) -> Markup {
    let most = sites.iter().map(|row| row.waits.total.max(row.holds.total)).fold(1, u64::max);
    let all = sites.len();
    if sites.is_empty() {
        return html! { p { "No wait or hold of over " (least) " ended while it was watched." } };
    }
    let table = html! {
        table {
            tr {
                th { "Lock and site" }
                @for noun in ["Waits", "Holds"] { th.number { (noun) } th.number { "Total" } th.number { "Longest" } }
            }
            @for Row { class, kind, site, is_release, waits, holds } in sites.into_iter().take(MOST_ROWS) {
                tr {
                    td {
                        @if let Some(class) = class { code { (Text(class)) } } @else { "a " (Text(kind)) }
                        (if is_release { " released in " } else { " in " }) bdi { (Text(site.to_string())) }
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

fn figures(&Times { count, total, longest }: &Times, class: &str, most: u64) -> Markup {
    html! {
        @if count == 0 { @for _ in 0..3 { td.number.quiet { "–" } } } @else {
            td.number { (count) }
            td.number {
                (rounded(total)) " "
                svg class={ "bar " (class) } width="80" height="5" aria-hidden="true" {
                    rect width=(format!("{:.1}%", (100. * total as f64 / most as f64).max(1.))) height="5" {}
                }
            }
            td.number { (rounded(longest)) }
        }
    }
}
