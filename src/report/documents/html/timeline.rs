//! A witness as a table, with a lane for each thread and time going down.

use indexmap::IndexSet;
use maud::{Markup, html};

use super::text::Text;
use super::{wide, witness};
use crate::report::finding::{Finding, Recorded, Step};
use crate::report::outcome::count;
use crate::trace::Seconds;

/// A cycle may go through thousands of threads, and a table has a cell for each lane in each row.
const MOST_LANES: usize = 16;

const IN_ORDER: &str = "Some of the events that led here, in their order.";
const AS_THEY_MEET: &str = "Each lane is in order. The lanes are side by side as they meet when they deadlock.";
const BY_LANE: &str = "Each lane is in order. The order between lanes is not known.";

pub fn write(finding: &Finding) -> Markup {
    let steps = Vec::from_iter(finding.steps());
    if steps.is_empty() {
        return html! {};
    }
    let all = IndexSet::<_>::from_iter(steps.iter().map(|step| lane(step)));
    let lanes = Vec::from_iter(all.iter().take(MOST_LANES));
    let is_ordered = finding.in_trace.is_some() || steps.iter().any(|step| step.recorded.is_some());
    let meets = finding.extra.cycles.is_some() && finding.extra.reason.is_none() && all.len() == finding.witness.len();
    let (mut rows, caption): (Vec<Vec<&Step>>, _) = if meets && finding.in_trace.is_none() {
        let from_the_end = |back| finding.witness.iter().filter_map(move |scene| scene.steps.iter().nth_back(back));
        let depth = finding.witness.iter().map(|scene| scene.steps.len()).max().unwrap_or(0);
        ((0..depth).rev().map(|back| from_the_end(back).collect()).collect(), AS_THEY_MEET)
    } else {
        let is_ordered = (is_ordered || all.len() == 1) && finding.extra.cycles.is_none();
        (steps.iter().map(|&step| vec![step]).collect(), if is_ordered { IN_ORDER } else { BY_LANE })
    };
    rows.retain(|row| row.iter().any(|step| lanes.contains(&&lane(step))));
    let has_times = steps.iter().any(|step| !when(step).is_empty());
    let table = html! {
        table {
            tr { @if has_times { td {} } @for lane in &lanes { th scope="col" { bdi { (Text(lane)) } } } }
            @for row in &rows {
                tr {
                    @if has_times { th scope="row" { (when(row[0])) } }
                    @for &own in &lanes {
                        td.lane {
                            @for step in row.iter().filter(|step| lane(step) == *own) {
                                div.primary[witness::is_at_fault(step, finding)] {
                                    (witness::label(step))
                                    @if let Some(frame) = step.stack.focused() { " " small { (Text(frame.position())) } }
                                }
                            }
                        }
                    }
                }
            }
        }
    };
    html! {
        h3 { "Timeline" }
        p.legend {
            (caption)
            @if all.len() > lanes.len() { " It leaves out " (count((all.len() - lanes.len()) as u64, "more thread")) "." }
        }
        (wide("timeline", table))
    }
}

/// Threads of two processes may have one number, so it has the kernel's id too.
fn lane(step: &Step) -> String {
    match (&step.thread, step.recorded.and_then(|recorded| recorded.tid)) {
        (Some(thread), _) => thread.tid.map_or_else(|| thread.to_string(), |tid| format!("{thread}, tid {}", tid.0)),
        (None, Some(tid)) => format!("thread {tid}"),
        // A RAPID trace has names for its threads.
        (None, None) if step.args.contains_key("location") && step.args.contains_key("thread") => {
            format!("thread {}", step.args["thread"].as_str().unwrap_or_default())
        }
        (None, None) => match step.args.get("graph").and_then(|graph| graph.as_str()) {
            Some(graph) if step.recorded.is_none() => format!("a thread in {graph}"),
            _ => "no known thread".into(),
        },
    }
}

fn when(step: &Step) -> String {
    let Some(Recorded { line, time, ticks, .. }) = step.recorded else { return String::new() };
    let time = time.map(|time| format!("{} s", Seconds(time))).or(ticks.map(|ticks| format!("at {ticks}")));
    Vec::from_iter(line.map(|line| format!("line {line}")).into_iter().chain(time)).join(", ")
}
