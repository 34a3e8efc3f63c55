//! The graph of lock classes: whole if it can be followed, or else in pieces, and as a table.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use maud::{Markup, PreEscaped, html};
use monitor_core::Verdict;
use monitor_core::diagram::{Diagram, Edge, State};
use serde_json::Value;

use super::text::{Prose, Text};
use super::wide;
use crate::explain::svg;
use crate::graph::{Components, Merged, picture};
use crate::locks::LockProperty;
use crate::report::outcome::count;
use crate::report::saved::Saved;

/// Of a large graph, this many pieces are drawn.
const MOST_PICTURES: usize = 8;
const MOST_ROWS: usize = 2000;
const OF_FINDINGS: &str = "These are only the cycles of the findings. For the whole graph of a program, run it with \
    `--format html`, or with `--save-graph FILE` and then give `rvtrace report` that as `--graph FILE`.";

/// Whether locks were watched, or might have been.
pub fn are_watched(report: &Saved) -> bool {
    let has_verdict = |summary: &Value| summary["verdicts"].get(LockProperty::Order.name()).is_some();
    report.summary.as_ref().is_none_or(has_verdict)
}

pub fn write(report: &Saved, graph: Option<&Merged>) -> Option<Markup> {
    let reported = reported(report);
    if !are_watched(report) && reported.edges.is_empty() && graph.is_none() {
        return None;
    }
    let Some(graph) = graph.filter(|graph| !graph.edges().is_empty()) else {
        return Some(html! {
            @if graph.is_some() {
                p { "No lock was seen to be taken while one of another class was held." }
            } @else {
                p.legend { (Prose(OF_FINDINGS)) }
            }
            @if !reported.edges.is_empty() { (shown(&reported)) }
        });
    };
    let (whole, (classes, edges)) = (picture::diagram(graph, false), graph.size());
    let is_edge = IndexSet::<_>::from_iter(whole.edges.iter().map(|edge| ends(&whole, edge)));
    let others = part(&reported, reported.edges.iter().filter(|edge| !is_edge.contains(&ends(&reported, edge))));
    Some(html! {
        p.legend {
            (count(classes as u64, "class")) " and " (count(edges as u64, "edge")) ". " (picture::LEGEND) " " (picture::CYCLES)
            " A cycle can deadlock only if a finding says so."
            @if graph.runs.iter().any(|run| run.partial) { " There were too many nestings to keep them all." }
        }
        (shown(&whole))
        @if !others.edges.is_empty() {
            h3 { "Between single locks" }
            p.legend { "The cycles of the findings have these edges, whose locks have one class, or none, or other names." }
            (shown(&others))
        }
    })
}

fn ends<'a>(diagram: &'a Diagram, edge: &Edge) -> [&'a str; 2] {
    [edge.from.unwrap_or(edge.to), edge.to].map(|state| diagram.states[state].label[0].as_str())
}

/// The cycles of the findings.
fn reported(report: &Saved) -> Diagram {
    let cycles = report.findings.iter().filter_map(|(finding, _)| finding.extra.cycles.as_ref()?.as_array()).flatten();
    let (mut names, mut pairs) = (IndexSet::new(), IndexSet::new());
    for cycle in cycles.filter_map(Value::as_array) {
        let name = |lock: &Value| lock.as_str().map_or_else(|| lock.to_string(), String::from);
        let locks = Vec::from_iter(cycle.iter().map(|lock| names.insert_full(name(lock)).0));
        pairs.extend(locks.iter().copied().zip(locks.iter().copied().cycle().skip(1)));
    }
    let edge = |(from, to)| Edge { from: Some(from), to, fails: true, label: Vec::new() };
    let states = names.into_iter().map(|name| State { label: vec![name], verdict: Verdict::False });
    Diagram { states: states.collect(), edges: pairs.into_iter().map(edge).collect() }
}

/// Some edges of a diagram, with their states.
fn part<'a>(whole: &Diagram, edges: impl Iterator<Item = &'a Edge>) -> Diagram {
    let mut states = IndexSet::new();
    let mut number = |state| states.insert_full(state).0;
    let edges = edges.map(|edge| Edge { from: edge.from.map(&mut number), to: number(edge.to), ..edge.clone() });
    Diagram { edges: edges.collect(), states: states.into_iter().map(|state| whole.states[state].clone()).collect() }
}

fn shown(diagram: &Diagram) -> Markup {
    let figure = |picture| html! { figure { (wide("picture", PreEscaped(picture))) } };
    let whole = svg::draw(diagram, &[]);
    let mut rows = Vec::from_iter(&diagram.edges);
    rows.sort_by_key(|edge| (!edge.fails, ends(diagram, edge)));
    let table = html! {
        table {
            tr { th { "Held" } th { "Then taken" } th { "In" } th {} }
            @for edge in rows.iter().take(MOST_ROWS) {
                tr {
                    @for class in ends(diagram, edge) { td { code { (Text(class)) } } }
                    td { (Text(edge.label.join(", "))) }
                    td { @if edge.fails { span.badge.error { "cycle" } } }
                }
            }
        }
    };
    html! {
        @if let Some(picture) = &whole { (figure(picture.clone())) } @else {
            @let knots = knots(diagram);
            @let drawn = Vec::from_iter(knots.iter().filter_map(|knot| svg::draw(knot, &[])).take(MOST_PICTURES));
            p {
                "The graph is too large to draw whole"
                @if knots.is_empty() { ", and has no cycle. " } @else {
                    ". Its cycles lie in " (count(knots.len() as u64, "separate group")) ", with " (drawn.len()) " drawn here. "
                }
                (Prose("`rvtrace graph --format dot` writes what `--save-graph` saved for Graphviz."))
            }
            div.figures { @for picture in drawn { (figure(picture)) } }
        }
        details.edges {
            summary {
                "A table of " @if rows.len() > MOST_ROWS { (MOST_ROWS) " of " } (count(rows.len() as u64, "edge"))
            }
            (wide("rows", table))
        }
    }
}

/// The sets of edges that cycles join.
fn knots(diagram: &Diagram) -> Vec<Diagram> {
    let cyclic = || diagram.edges.iter().filter(|edge| edge.fails);
    let Components { own, .. } =
        Components::new(diagram.states.len(), cyclic().filter_map(|it| Some((it.from?, it.to))));
    let mut knots = BTreeMap::<_, Vec<_>>::new();
    cyclic().for_each(|edge| knots.entry(own[edge.to]).or_default().push(edge));
    knots.into_values().map(|edges| part(diagram, edges.into_iter())).collect()
}
