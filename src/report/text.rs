//! Writes findings for people.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use monitor_core::Kind;
use symbols::{Location, NoLocation};

use super::Caveat;
use super::escape::for_terminal;
use super::finding::{Finding, Frame, InTrace, Recorded, Scene, Severity, Step};
use super::source::Excerpt;
use super::sources::Sources;
use crate::trace::Seconds;

/// How many callers a scene lists. JSON has them all.
const MOST_CALLERS: usize = 6;

pub fn finding(finding: &Finding, renderer: &Renderer, sources: &mut Sources) -> String {
    let level = match finding.severity {
        _ if finding.extra.kind == Kind::Matched => Level::NOTE.with_name("match"),
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.clone().primary_title(for_terminal(&finding.message)).id(for_terminal(&finding.property));
    let mut groups = vec![Group::with_title(title)];
    match &finding.in_trace {
        Some(place) => groups = groups.into_iter().map(|title| title.elements(in_trace(finding, place))).collect(),
        None => groups.extend(finding.witness.iter().flat_map(|told| scene(told, &level, sources))),
    }

    let command = finding.extra.commands.first().filter(|_| !finding.extra.is_of_first_command);
    let command = command.map(|command| format!("the command was: {command}"));
    let notes = finding.notes.iter().cloned().chain(command).chain(missing_lines(finding));
    let notes = notes.map(|note| Level::NOTE.message(for_terminal(&note)));
    let help = finding.help.iter().map(|help| Level::HELP.message(for_terminal(help)));
    let last = groups.pop().map(|group| group.elements(notes.chain(help)));
    groups.extend(last);
    renderer.render(&groups) + "\n\n"
}

pub fn caveat(caveat: &Caveat, renderer: &Renderer) -> String {
    of_the_run(Level::WARNING.with_name("rvtrace: warning"), caveat, renderer)
}

pub fn remark(remark: &Caveat, renderer: &Renderer) -> String {
    of_the_run(Level::NOTE.with_name("rvtrace: note"), remark, renderer)
}

fn of_the_run(level: Level, caveat: &Caveat, renderer: &Renderer) -> String {
    let title = level.primary_title(for_terminal(&caveat.message));
    let help = caveat.help.iter().map(|help| Level::HELP.message(for_terminal(help)));
    renderer.render(&[title.elements(help)]) + "\n"
}

/// The place, and under each heading a line for each event.
fn in_trace<'a>(finding: &Finding, place: &InTrace) -> Vec<Element<'a>> {
    let place = match (place.line, finding.event_index) {
        (Some(line), Some(index)) => format!("{}:{line}, event {index}", place.file),
        (Some(line), None) => format!("{}:{line}", place.file),
        (None, _) => format!("{}, at the end", place.file),
    };
    let mut elements = vec![Origin::path(for_terminal(&place)).into()];
    for scene in &finding.witness {
        let circumstances: Vec<_> = scene.steps.iter().map(circumstances).collect();
        let width = circumstances.iter().map(String::len).max().unwrap_or(0);
        let steps = scene.steps.iter().zip(circumstances).map(|(step, when)| format!("{when:width$} {}", step.label));
        let lines = [scene.heading.clone()].into_iter().chain(steps).filter(|line| !line.is_empty());
        elements.extend(lines.map(|line| aside(&line)));
    }
    elements
}

fn circumstances(step: &Step) -> String {
    let Some(Recorded { line, time, ticks, tid }) = step.recorded else { return String::new() };
    let line = line.map_or_else(|| "implied".into(), |line| format!("line {line}"));
    let time = time.map(|time| format!(", at {} s", Seconds(time))).or(ticks.map(|ticks| format!(", at {ticks}")));
    let details = [time, tid.map(|tid| format!(", thread {tid}"))];
    line + &details.into_iter().flatten().collect::<String>() + ":"
}

fn scene<'a>(scene: &Scene, level: &Level<'a>, sources: &mut Sources) -> Vec<Group<'a>> {
    let heading = level.clone().no_name().secondary_title(format!("  {}", for_terminal(&scene.heading)));
    let mut groups = vec![Group::with_title(heading)];
    let Some(last) = scene.steps.last() else { return groups };
    let shown: Vec<_> = scene.steps.iter().filter(|step| std::ptr::eq(*step, last) || !is_in_library(step)).collect();
    for steps in shown.chunk_by(|first, second| in_one_function(first, second)) {
        // In one group, a snippet would get a second, empty origin.
        let elements = with_source(steps, last, sources).unwrap_or_else(|| without_source(steps));
        groups.extend(elements.into_iter().map(|element| Group::with_level(level.clone()).element(element)));
    }
    let mut callers = last.stack.callers();
    let listed = callers.by_ref().take(MOST_CALLERS).map(|frame| aside(&format!("called from {frame}")));
    let mut asides: Vec<_> = listed.collect();
    asides.extend(Some(callers.count()).filter(|&more| more > 0).map(|more| aside(&format!("and {more} more"))));
    let end = groups.pop().map(|group| group.elements(asides));
    groups.extend(end);
    groups
}

fn with_source<'a>(steps: &[&Step], primary: &Step, sources: &mut Sources) -> Option<Vec<Element<'a>>> {
    let locations: Vec<_> = steps.iter().map(|step| location(step)).collect::<Option<_>>()?;
    let Excerpt { first_line, text, calls } = Excerpt::read(&locations, sources)?;
    let annotations = steps.iter().zip(calls).map(|(&step, call)| {
        let kind = if std::ptr::eq(step, primary) { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(call).label(for_terminal(&step.label))
    });
    let snippet = Snippet::source(text).line_start(first_line).fold(true).annotations(annotations);
    Some(vec![Origin::path(place(steps.last()?.stack.focused()?)).into(), snippet.into()])
}

fn without_source<'a>(steps: &[&Step]) -> Vec<Element<'a>> {
    let line = |step: &&Step| match step.stack.focused() {
        Some(frame) => Origin::path(format!("{}: {}", place(frame), for_terminal(&step.label))).into(),
        None => aside(&step.label),
    };
    steps.iter().map(line).collect()
}

fn aside<'a>(text: &str) -> Element<'a> {
    Level::NOTE.no_name().message(for_terminal(text)).into()
}

pub fn place(frame: &Frame) -> String {
    for_terminal(&frame.name().map_or_else(|| frame.position(), |name| format!("{} in {name}", frame.position())))
}

pub fn location(step: &Step) -> Option<&Location> {
    step.stack.focused()?.location.as_ref().ok()
}

pub fn is_in_library(step: &Step) -> bool {
    step.stack.focused().is_some_and(|frame| frame.library)
}

pub fn in_one_function<'a>(first: &'a Step, second: &'a Step) -> bool {
    let function = |step: &'a Step| Some((&location(step)?.file, &step.stack.focused()?.function));
    function(first) == function(second)
}

/// How to get source lines, for each module whose code is shown without them.
fn missing_lines(finding: &Finding) -> Vec<String> {
    let frames = finding.steps().filter_map(|step| step.stack.focused());
    let frames = frames.filter(|frame| !frame.library);
    let builds = frames.clone().filter(|frame| frame.lacks_debug_info()).filter_map(|Frame { address, .. }| {
        let (module, id) = (address.module_name()?, address.build_id.as_ref()?);
        Some(format!("{module} has the build id {id}; `rvtrace report --debug FILE` adds its names to a JSON report"))
    });
    let advice = frames.filter_map(|frame| {
        let module = frame.address.module_name()?;
        Some(match frame.location.as_ref().err()? {
            NoLocation::NotRead => return None,
            NoLocation::NoDebugInfo => {
                format!(
                    "{module} has no debug information; for source lines, build it with -g or install its debug file"
                )
            }
            NoLocation::NotCovered => format!("for source lines, build all of {module} with -g"),
            NoLocation::Damaged => {
                format!("the debug information of {module} is damaged; for source lines, rebuild it")
            }
        })
    });
    let mut advice: Vec<_> = advice.chain(builds).collect();
    advice.sort_unstable();
    advice.dedup();
    advice
}
