//! Each property with its verdict, and its automaton with the paths on which slices failed.

use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexMap;
use language::spec::Spec;
use maud::{Markup, PreEscaped, html};
use monitor_core::Kind;
use monitor_core::diagram::{Diagram, Moves, Path, Stride, WrittenTrail};
use serde_json::Value;

use super::text::{Prose, Text, words};
use super::wide;
use crate::explain::{self, svg, svg::Part};
use crate::report::finding::Finding;
use crate::report::outcome::count;
use crate::report::saved::Saved;

/// An automaton is drawn with this many different paths. Each finding also has its own in words.
const MOST_PICTURES: usize = 12;
/// A picture links to this many of its findings.
const MOST_LINKS: usize = 8;
const NO_SPEC: &str = "For the automaton of each property, give `rvtrace report` the `--spec` of the run.";
const NO_PATH: &str = "The path is not known. A slice has none after an unknown past, for a grammar, or where several \
    slices fail together; nor is one shown if the spec has changed, or tells slices with equal values apart.";

pub struct Automata<'s> {
    spec: Option<&'s Spec>,
    /// By the index of the property, once it has been needed. An error is a clause about the property.
    known: HashMap<usize, Result<Automaton, String>>,
}

struct Automaton {
    diagram: Diagram,
    moves: Option<Moves>,
    /// An index into the paths.
    trails: HashMap<WrittenTrail, Option<usize>>,
    /// Each with the numbers and anchors of its findings.
    paths: IndexMap<Path, Vec<(usize, String)>>,
}

impl<'s> Automata<'s> {
    pub fn new(spec: Option<&'s Spec>) -> Self {
        Self { spec, known: HashMap::default() }
    }

    /// `None` for a check of locks, and with no spec.
    fn of(&mut self, name: &str) -> Option<(usize, &mut Result<Automaton, String>)> {
        let spec = self.spec?;
        let index = spec.properties.iter().position(|property| property.name == name)?;
        let automaton = || {
            let diagram = explain::diagram(spec, index).map_err(|_| "has an automaton that is too large to build")?;
            let diagram = diagram.map_err(|(cause, _)| cause)?;
            let (moves, (trails, paths)) = (Moves::of(spec, index, &diagram), Default::default());
            Ok(Automaton { diagram, moves, trails, paths })
        };
        Some((index, self.known.entry(index).or_insert_with(automaton)))
    }

    /// The path of a finding's slice in words, which is kept for a picture.
    pub fn path(&mut self, finding: &Finding, number: usize, anchor: &str) -> Markup {
        let Some((property, Ok(automaton))) =
            self.of(&finding.property).filter(|_| finding.extra.kind != Kind::Matched)
        else {
            return html! {};
        };
        let Automaton { diagram, moves, trails, paths } = automaton;
        let index = finding.extra.trail.as_ref().and_then(|trail| {
            *trails.entry(trail.0.clone()).or_insert_with_key(|trail| {
                let path = moves.as_ref()?.path(trail)?;
                Some(paths.get_index_of(&path).unwrap_or_else(|| paths.insert_full(path, Vec::new()).0))
            })
        });
        let Some(index) = index else { return html! { h3 { "Path" } p.legend { (NO_PATH) } } };
        paths[index].push((number, anchor.into()));
        html! {
            h3 { "Path" }
            p.legend {
                "The events that changed its slice, since that last started afresh. "
                @if index < MOST_PICTURES { a href={ "#path-" (property) "-" (index) } { "See it on the automaton." } }
            }
            @if let Some((path, _)) = paths.get_index(index) { (in_words(path, diagram)) }
        }
    }

    /// Once all findings have their paths.
    pub fn write(&mut self, report: &Saved) -> Option<Markup> {
        let summary = report.summary.as_ref().unwrap_or(&Value::Null);
        let verdicts = summary["verdicts"].as_object().into_iter().flatten();
        let mut properties = BTreeMap::from_iter(verdicts.map(|(name, it)| (&**name, (it.as_str().unwrap_or(""), 0))));
        for (finding, _) in report.findings.iter().filter(|(finding, _)| finding.extra.kind != Kind::Matched) {
            properties.entry(&finding.property).or_insert(("false", 0)).1 += 1;
        }
        let mut properties = Vec::from_iter(properties);
        properties.sort_by_key(|&(_, (verdict, findings))| (findings == 0, verdict == "true"));
        (!properties.is_empty()).then(|| {
            html! {
                @for (name, (verdict, findings)) in properties {
                    @let title = html! {
                        span class={ "badge " (tone(verdict)) } { (words(verdict)) } " " code { (Text(name)) } " "
                        @if findings > 0 { span.quiet { (count(findings, "finding")) } }
                    };
                    @match self.pictures(name) {
                        Some(Ok(pictures)) => details.property open[findings > 0] { summary { (title) } (pictures) },
                        Some(Err(cause)) => p.property { (title) " " span.quiet { "It " (Prose(&cause)) "." } },
                        None => p.property { (title) },
                    }
                }
                @if self.spec.is_none() { p.quiet { (Prose(NO_SPEC)) } }
            }
        })
    }

    fn pictures(&mut self, name: &str) -> Option<Result<Markup, String>> {
        let spec = self.spec?;
        let (index, automaton) = self.of(name)?;
        let Automaton { diagram, paths, .. } = match automaton {
            Ok(automaton) => automaton,
            Err(cause) => return Some(Err(cause.clone())),
        };
        let (property, picture) = (&spec.properties[index], svg::draw(diagram, &[]));
        Some(Ok(html! {
            p.legend {
                "Declared at " (Text(property.origin.to_string())) ". " (Prose(&explain::caption(property)[1..].join(" ")))
                @if picture.is_none() {
                    " With " (count(diagram.states.len() as u64, "state")) " it is too large to lay out; "
                    (Prose("`rvtrace explain --format dot` writes it for Graphviz."))
                } @else if !paths.is_empty() {
                    " Thick lines are what a slice certainly took, and the thick red state is where it failed."
                }
            }
            div.figures {
                @if let Some(picture) = picture.as_ref().filter(|_| paths.is_empty()) {
                    figure { (wide("picture", PreEscaped(picture.clone()))) }
                }
                @for (number, (path, findings)) in paths.iter().enumerate().take(MOST_PICTURES) {
                    figure id={ "path-" (index) "-" (number) } {
                        figcaption {
                            "The path of"
                            @for (number, anchor) in findings.iter().take(MOST_LINKS) { " " a href={ "#" (anchor) } { "#" (number) } }
                            @if findings.len() > MOST_LINKS { " and " (findings.len() - MOST_LINKS) " more" }
                            (in_words(path, diagram))
                        }
                        @if let Some(picture) = &picture { (wide("picture", PreEscaped(marked(picture, path)))) }
                    }
                }
            }
            @if paths.len() > MOST_PICTURES {
                p.quiet { "Only their findings show " (count((paths.len() - MOST_PICTURES) as u64, "more path")) "." }
            }
        }))
    }
}

fn tone(verdict: &str) -> &'static str {
    match verdict {
        "true" => "clean",
        "false" => "error",
        _ => "doubt",
    }
}

fn marked(picture: &str, path: &Path) -> String {
    let parts = |&Stride { from, to, edge, .. }| [Some(Part::State(from)), to.map(Part::State), edge.map(Part::Edge)];
    let taken = path.strides.iter().flatten().flat_map(parts).flatten().map(|part| (part, "taken"));
    let end = path.end.map(|state| (Part::State(state), "failed"));
    end.into_iter().chain(taken).fold(picture.into(), |picture, (part, class)| part.mark(&picture, class))
}

fn in_words(path: &Path, diagram: &Diagram) -> Markup {
    let state = |index: usize| html! { " " b { (Text(&diagram.states[index].label[0])) } " " };
    let (mut at, mut words) = (Some(0), state(0).into_string());
    for stride in &path.strides {
        let said = html! {
            @if let Some(Stride { from, to, pattern, .. }) = stride {
                @if at != Some(*from) { (state(*from)) }
                span { "→ " (Text(pattern.as_deref().unwrap_or("an event"))) @if to.is_some() { " →" } }
                @if let Some(to) = to { (state(*to)) } @else { " " }
            } @else {
                " " i { "… steps that were not kept, if any …" } " "
            }
        };
        at = stride.as_ref().map(|stride| stride.to.unwrap_or(stride.from));
        words += &said.into_string();
    }
    html! {
        p.path {
            (PreEscaped(words))
            @if let Some(end) = path.end.filter(|&end| at != Some(end)) { (state(end)) }
            em { (if path.has_ended { "ends here" } else { "fails" }) }
        }
    }
}
