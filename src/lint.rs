//! Finds what is wrong or idle in specs, with no trace.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use agent::Exit;
use language::doubt::{Doubt, Doubtful};
use language::editing::{self, Buffers, Problem, identity};
use language::pointcut::Origin;
use language::property::{Body, Machine, Property, Semantics, Severity};
use language::rules::Rules;
use language::spec::{EventId, Spec};
use monitor_core::{Monitor, Outlook, Refusal};

use crate::cli::VIOLATION;
use crate::failure::Failure;
use crate::report::for_terminal;
use crate::trace::is_number_or_boolean;

const STATUSES: &str = "\
Exit status:
  0    The specs can be used
  66   With --strict, there was a warning or a note
  125  A spec has an error, or is too large to check";

/// The arguments of `rvtrace lint`.
#[derive(Debug, clap::Args)]
#[command(after_help = STATUSES)]
pub struct Lint {
    /// A spec file, or the name of a bundled spec; if it is repeated, they are loaded together
    #[arg(long = "spec", value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// Fail on notes and warnings too
    #[arg(long)]
    strict: bool,
    /// Spec files, each loaded by itself
    #[arg(value_name = "FILE", required_unless_present = "specs")]
    files: Vec<PathBuf>,
}

struct Remark<'a> {
    severity: Severity,
    origin: &'a Origin,
    message: String,
    help: String,
}

impl<'a> Remark<'a> {
    fn warning(origin: &'a Origin, message: String, help: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, origin, message, help: help.into() }
    }

    fn render(&self, spec: &Spec) -> String {
        spec.render(self.severity, self.origin, &for_terminal(&self.message), Some(&for_terminal(&self.help)), true)
    }
}

pub fn run(lint: &Lint) -> Exit {
    let (mut failures, mut remarks) = (Vec::new(), Vec::new());
    for roots in [&lint.specs[..]].into_iter().filter(|roots| !roots.is_empty()).chain(lint.files.chunks(1)) {
        match language::load(roots, specs::BUNDLED) {
            Ok(spec) => {
                let (refusals, own) = study(&spec, roots);
                failures.extend(refusals.iter().map(|refusal| Failure::refused(&spec, refusal)));
                remarks.extend(own.iter().map(|remark| remark.render(&spec)));
            }
            Err(error) => failures.push(error.into()),
        }
    }
    let failed = failures.into_iter().map(Failure::tell).reduce(|first, _| first);
    // Several files may import the same one.
    let mut told = HashSet::new();
    for remark in remarks.iter().filter(|&remark| told.insert(remark)) {
        // There is nowhere else to say that this failed.
        _ = writeln!(anstream::stderr(), "{remark}\n");
    }
    failed.unwrap_or(if lint.strict && !remarks.is_empty() { VIOLATION } else { Exit::Status(0) })
}

/// What [`run`] says of one file, with some texts in the place of files.
pub fn problems(root: &Path, buffers: &Buffers) -> Vec<Problem> {
    let spec = match editing::load(root, specs::BUNDLED, buffers) {
        Ok(spec) => spec,
        Err(error) => return error.problems().collect(),
    };
    let (refusals, remarks) = study(&spec, &[root.into()]);
    let refusals = refusals.into_iter().map(|refusal| Remark {
        severity: Severity::Error,
        ..Remark::warning(&spec.properties[refusal.property].origin, refusal.to_string(), refusal.help)
    });
    let problem = |Remark { severity, origin, message, help }| {
        Problem::new(&spec.sources, Some(origin.span), severity, &message, Some(&help))
    };
    refusals.chain(remarks).map(problem).collect()
}

fn study<'a>(spec: &'a Spec, roots: &[PathBuf]) -> (Vec<Refusal>, Vec<Remark<'a>>) {
    let (mut refusals, mut remarks) = (Monitor::refusals(spec), unused_events(spec, roots));
    remarks.extend(spec.properties.iter().flat_map(|property| &property.doubts).filter_map(doubtful));
    // An outlook builds its automaton again, and only a spec that is accepted bounds the work of that.
    let is_accepted = refusals.is_empty();
    for (index, property) in spec.properties.iter().enumerate().filter(|_| is_accepted) {
        match Outlook::of(spec, index) {
            Ok(outlook) => {
                remarks.extend(fate(property, &outlook).into_iter().chain(history(property, &outlook)));
                if let Body::Machine(machine) = &property.body {
                    remarks.extend(unreachable(machine, &outlook).chain(shadowed(machine, &outlook)));
                } else if let Body::Rules(rules) = &property.body {
                    remarks.extend(never_added(rules));
                }
            }
            Err(refusal) => refusals.push(refusal),
        }
    }
    refusals.truncate(language::limits::DIAGNOSTICS);
    remarks.sort_by_key(|remark| remark.origin.span);
    (refusals, remarks)
}

fn never_added(rules: &Rules) -> impl Iterator<Item = Remark<'_>> {
    let is_added = |index| rules.rules.iter().flat_map(|rule| &rule.adds).any(|added| added.fact == index);
    rules.facts.iter().enumerate().filter(move |&(index, _)| !is_added(index)).map(|(_, fact)| {
        let help = "a guard that needs it is never true; `add` it in some rule, or remove it";
        Remark::warning(&fact.origin, format!("no rule adds the fact `{}`", fact.name), help)
    })
}

/// An imported file, or a spec with no property, declares its events for others to use.
fn unused_events<'a>(spec: &'a Spec, roots: &[PathBuf]) -> Vec<Remark<'a>> {
    let roots: HashSet<_> = roots.iter().map(|root| identity(root)).collect();
    let used: HashSet<_> =
        spec.consumers().flat_map(Property::events).chain(spec.derivers().map(|(event, _)| event)).collect();
    let unused =
        (0..).map(EventId).zip(&spec.events).filter(|(id, _)| !spec.properties.is_empty() && !used.contains(id));
    let remarks = unused.filter_map(|(_, event)| {
        let origin = event.origin.as_ref().filter(|origin| roots.contains(&identity(origin.file.as_ref())))?;
        let help = "a property sees only the events that it names; add it to an `alphabet`, or remove it";
        Some(Remark::warning(origin, format!("no property uses the event `{}`", event.name), help))
    });
    remarks.collect()
}

fn doubtful(Doubt { origin, kind }: &Doubt) -> Option<Remark<'_>> {
    let (message, help) = match kind {
        Doubtful::Wildcard { name, near } => (
            format!("`{name}` is not quantified, so it matches anything"),
            match near {
                Some(near) if near == name => {
                    "a `def` sees no variable of a property, unless it is given as an argument".into()
                }
                Some(near) => format!("did you mean `{near}`? If not, write `_`"),
                None => format!("add `for each {name}`, or write `_` if any value will do"),
            },
        ),
        Doubtful::AlwaysInPremise => (
            "this `always` ends before the `implies`".into(),
            "write `always (F implies G)` for a rule at every event, or `(always F) implies G` to keep this meaning"
                .into(),
        ),
        Doubtful::UntypedText(text) if is_number_or_boolean(text) => (
            format!("the string `{text:?}` never matches a CSV field here"),
            format!(
                "with no type, the field `{text}` is not read as text; drop the quotes, or declare the parameter as `str`"
            ),
        ),
        Doubtful::UntypedText(_) => return None,
    };
    Some(Remark::warning(origin, message, help))
}

fn fate<'a>(property: &'a Property, outlook: &Outlook) -> Option<Remark<'a>> {
    // Its job may be only to emit.
    if outlook.can_hold && !property.emitted().is_empty() {
        return None;
    }
    let is_lenient = matches!(property.semantics, Semantics::Ltl3 | Semantics::Weak);
    let (severity, fate, help) = match (outlook.can_fail, outlook.can_hold, outlook.can_settle) {
        _ if property.is_query() => return None,
        // It is there for its matches.
        (_, true, _) if !property.reactions.on_match.is_empty() => return None,
        (false, false, _) => (Severity::Warning, "assumes what no trace can do", "correct its `assuming`"),
        (false, _, false) if is_lenient => (
            Severity::Warning,
            "can never be decided",
            "no events prove or refute it, and under this `semantics` the end does not; remove that clause",
        ),
        (false, ..) if is_lenient => (
            Severity::Warning,
            "can never fail",
            "no events refute it, and under this `semantics` the end does not; remove that clause",
        ),
        (false, ..) if matches!(property.body, Body::Rules(_)) => {
            (Severity::Warning, "can never fail", "give it a rule that ends in `-> error`, or a `pending` fact")
        }
        (false, ..) => (
            Severity::Warning,
            "can never fail",
            "it sees only the events that it names; if another should break it, add that to its `alphabet`",
        ),
        (_, false, _) => (
            Severity::Warning,
            if property.quantifiers.is_empty() { "always fails" } else { "always fails, for every binding" },
            match property.semantics {
                Semantics::Strong => "under `semantics strong` some events must prove it, and none can",
                _ => "no order of the events that it names satisfies it, not even an empty one",
            },
        ),
        (_, _, false) if matches!(property.body, Body::Rules(_)) => return None,
        (_, _, false) => (
            Severity::Note,
            "can never be decided before the trace ends",
            "for a program that keeps running, say how long it may wait, as in `eventually[0, 2s]`",
        ),
        (true, true, true) => return None,
    };
    Some(Remark { severity, ..Remark::warning(&property.origin, format!("`{}` {fate}", property.name), help) })
}

fn history<'a>(property: &'a Property, outlook: &Outlook) -> Option<Remark<'a>> {
    let message = format!("`{}` keeps every event of its slice, so it slows down as the trace grows", property.name);
    let help = "move future operators, and comparisons with later values, outside its past operators";
    outlook.keeps_history.then(|| Remark::warning(&property.origin, message, help))
}

/// An anonymous state is left out, since the remark on its transition or on the state around it covers it.
fn unreachable<'a>(machine: &'a Machine, outlook: &Outlook) -> impl Iterator<Item = Remark<'a>> {
    outlook.unreachable.iter().map(|id| &machine.states[id.0]).filter_map(|state| {
        let message = format!("the state `{}` is never reached", state.name.as_ref()?);
        Some(Remark::warning(&state.origin, message, "a machine starts in its first state; lead here, or remove it"))
    })
}

fn shadowed<'a>(machine: &'a Machine, outlook: &Outlook) -> impl Iterator<Item = Remark<'a>> {
    outlook.shadowed.iter().map(|shadowed| {
        let transitions = &machine.states[shadowed.state.0].transitions;
        let mut lines = Vec::from_iter(shadowed.by.iter().map(|&index| transitions[index].origin.line.to_string()));
        lines.dedup();
        let plural = if lines.len() == 1 { "" } else { "s" };
        let help = format!("its events are taken first on line{plural} {}; move it up, or remove it", lines.join(", "));
        Remark::warning(&transitions[shadowed.transition].origin, "this transition is never taken".into(), help)
    })
}
