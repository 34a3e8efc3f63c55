//! The scenes of a witness: the source of each step among its neighbours, and the callers.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::text::{Prose, Text};
use super::wide;
use crate::report::finding::{Finding, Scene, Stack, Step};
use crate::report::source::call_around;
use crate::report::sources::{Source, Sources};
use crate::report::text::{in_one_function, is_in_library, location, place};

/// How many lines are shown on each side of a step.
const CONTEXT: u32 = 2;
/// Further callers are folded, with the frames of libraries.
const MOST_CALLERS: usize = 3;

/// The events of a trace file have no source, so they are only on the timeline.
pub fn write(finding: &Finding, sources: &mut Sources) -> Markup {
    html! {
        @for scene in finding.witness.iter().filter(|_| finding.in_trace.is_none()) {
            div.scene { h3 { (Prose(&scene.heading)) } (steps(scene, finding, sources)) }
        }
    }
}

/// That of an event has the program's values, in which a backtick is only itself.
pub fn label(step: &Step) -> Markup {
    html! { @if step.recorded.is_some() { (Text(&step.label)) } @else { (Prose(&step.label)) } }
}

/// Whether it is a step at which things went wrong: the last of the witness, or in a cycle the last of each thread.
pub fn is_at_fault(step: &Step, finding: &Finding) -> bool {
    let scenes = finding.witness.iter().rev().take(if finding.extra.cycles.is_some() { usize::MAX } else { 1 });
    scenes.filter_map(|scene| scene.steps.last()).any(|last| std::ptr::eq(last, step))
}

fn steps(scene: &Scene, finding: &Finding, sources: &mut Sources) -> Markup {
    let Some(last) = scene.steps.last() else { return html! {} };
    let shown = Vec::from_iter(scene.steps.iter().filter(|step| std::ptr::eq(*step, last) || !is_in_library(step)));
    html! {
        @for steps in shown.chunk_by(|first, second| in_one_function(first, second)) {
            @let is_whole = steps.iter().all(|step| location(step).is_some_and(|it| sources.at(it).is_some()));
            @if let Some(source) = location(steps[0]).filter(|_| is_whole).and_then(|it| sources.at(it)) {
                div.excerpt {
                    @if let Some(frame) = steps.last().and_then(|it| it.stack.focused()) { p { (Text(place(frame))) } }
                    (wide("source", excerpt(source, steps, finding)))
                }
            } @else {
                @for step in steps {
                    p.unsourced {
                        @if let Some(frame) = step.stack.focused() { bdi.quiet { (Text(place(frame))) ": " } }
                        (label(step))
                    }
                }
            }
        }
        (callers(&last.stack))
    }
}

fn excerpt(source: &Source, steps: &[&Step], finding: &Finding) -> Markup {
    let located = Vec::from_iter(steps.iter().filter_map(|&step| Some((step, location(step)?))));
    let around = |line: u32| line.saturating_sub(CONTEXT)..=line.saturating_add(CONTEXT);
    let numbers = BTreeSet::from_iter(located.iter().flat_map(|(_, at)| around(at.line)));
    let lines = Vec::from_iter(numbers.into_iter().filter_map(|number| Some((number, source.line(number)?))));
    let width = lines.last().map_or(0, |(number, _)| number.to_string().len());
    html! {
        pre {
            @for (index, &(number, line)) in lines.iter().enumerate() {
                @let here = Vec::from_iter(located.iter().filter(|(_, at)| at.line == number));
                @if index > 0 && lines[index - 1].0 + 1 < number { i { (format!("{:>width$}", "⋮")) } "\n" }
                @let gutter = html! { i { (format!("{number:width$}  ")) } };
                @if let Some(&&(step, at)) = here.last() {
                    @let call = call_around(line, at.column);
                    span.hit.primary[is_at_fault(step, finding)] {
                        (gutter) (Text(&line[..call.start])) mark { (Text(&line[call.clone()])) } (Text(&line[call.end..]))
                        // Under the call, whatever the tabs before it.
                        @let indent = String::from_iter(line.chars().take_while(|it| matches!(it, ' ' | '\t')));
                        @for (step, _) in &here {
                            "\n" i { (" ".repeat(width + 2)) } (indent) b { "↑ " (label(step)) }
                        }
                    }
                } @else {
                    (gutter) (Text(line))
                }
                "\n"
            }
        }
    }
}

fn callers(stack: &Stack) -> Markup {
    let listed = Vec::from_iter(stack.callers().take(MOST_CALLERS));
    html! {
        @for frame in &listed { p.caller { "called from " bdi { (Text(frame.to_string())) } } }
        @if stack.frames.len() > listed.len() + 1 {
            details.stack {
                summary { "all " (stack.frames.len()) " frames" }
                ol { @for frame in &stack.frames { li.quiet[frame.library] { (Text(frame.to_string())) } } }
            }
        }
    }
}
