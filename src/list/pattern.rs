//! Reads a pattern from the command line, and writes names as a spec would have them.

use language::pointcut::{Alternative, Origin, Pointcut};
use language::spec::{Event, Spec};
use probes::{FunctionPattern, Moment, Options, Plan, Subject, Target};
use symbols::Module;

/// A name or glob, with or without a prefix. The shell's quotes are enough, so a spec's are optional.
pub fn parse(text: &str) -> Target {
    let (prefix, name) = split_prefix(text);
    let subject = prefix.and_then(Subject::of_prefix).unwrap_or(Subject::Function);
    let (group, name) = if subject.is_point() { split_prefix(name) } else { (None, name) };
    let function = match between('`', name) {
        Some(name) => FunctionPattern::Name(name.into()),
        None => match between('"', name).unwrap_or(name) {
            "" => FunctionPattern::Glob("*".into()),
            glob if glob.contains(['*', '?']) => FunctionPattern::Glob(glob.into()),
            name => FunctionPattern::Name(name.into()),
        },
    };
    let plain = |prefix: &str| between('`', prefix).unwrap_or(prefix).to_owned();
    let module = prefix.filter(|_| subject == Subject::Function).map(plain);
    // A tracepoint's group is kept only for `list` to refuse it before a glob.
    let provider =
        group.filter(|_| subject == Subject::Marker || matches!(function, FunctionPattern::Glob(_))).map(plain);
    Target { subject, module, provider, function, except: Vec::new() }
}

fn split_prefix(text: &str) -> (Option<&str>, &str) {
    let is_prefix =
        |&(prefix, rest): &(&str, &str)| !rest.starts_with(':') && !prefix.contains(['"', '[', '<', '*', '?']);
    text.split_once(':').filter(is_prefix).map_or((None, text), |(prefix, name)| (Some(prefix), name))
}

fn between(quote: char, text: &str) -> Option<&str> {
    text.strip_prefix(quote)?.strip_suffix(quote)
}

/// A spec with one event, for the calls or writes of these targets, and its plan.
pub fn plan(targets: impl IntoIterator<Item = Target>) -> (Spec, Plan) {
    let alternative = |target: Target| Alternative {
        moment: if target.subject == Subject::Variable { Moment::Set } else { Moment::Call },
        target,
        from_outside: false,
        conditions: Vec::new(),
        values: Vec::new(),
        origin: Origin::default(),
    };
    let pointcut = Some(Pointcut { alternatives: targets.into_iter().map(alternative).collect() });
    let event = Event { name: "listed".into(), parameters: Vec::new(), pointcut, derivation: None, origin: None };
    let spec = Spec { events: vec![event], ..Spec::default() };
    let plan = Plan::new(&spec, Options::default()).expect("only locks and arguments can be too many");
    (spec, plan)
}

/// A prefix that picks this module, whatever its version.
pub fn prefix(module: &Module) -> String {
    let stem = module.name().split_once(".so").map(|(stem, _)| stem).filter(|stem| !stem.is_empty());
    let stem = stem.unwrap_or(module.name());
    let spec = language::load_text("prefix", &format!("event e() = call {stem}:f()"), &[]).ok();
    let read = spec.and_then(|mut spec| spec.events.pop()?.pointcut?.alternatives.pop()?.target.module);
    if read.as_deref() == Some(stem) { stem.into() } else { quoted(stem) }
}

/// A path, in backticks if it needs them.
pub fn written(path: &str) -> String {
    let is_word = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
    };
    if path.replace("::~", "::").split("::").all(is_word) { path.into() } else { quoted(path) }
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('\\', "\\\\").replace('`', "\\`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_colon_ends_a_prefix() {
        for (text, expected) in [
            ("libc:*alloc", "libc:\"*alloc\""),
            ("libc:\"*alloc\"", "libc:\"*alloc\""),
            ("libstdc++:", "libstdc++:\"*\""),
            ("app:store::Queue::push", "app:store::Queue::push"),
            ("syscall:open*", "syscall:\"open*\""),
            ("usdt:python:gc*", "usdt:python:\"gc*\""),
            ("tracepoint:sched:sched_switch", "tracepoint:sched_switch"),
            ("app:`operator*`", "app:operator*"),
        ] {
            assert_eq!(parse(text).to_string(), expected);
        }
        assert!(["store::*", "name[abi:cxx11]", ""].iter().all(|text| parse(text).module.is_none()));
    }

    #[test]
    fn a_spec_reads_a_written_name_back() {
        for path in ["f", "a::~a", "a::operator()", "a::{lambda#1}", "1st", "a`b\\", "main.run", "::a"] {
            let spec = language::load_text("spec", &format!("event e() = call m:{}()", written(path)), &[]).unwrap();
            let target = &spec.events.last().unwrap().pointcut.as_ref().unwrap().alternatives[0].target;
            assert_eq!(target.function, FunctionPattern::Name(path.into()));
        }
    }
}
