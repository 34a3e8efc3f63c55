//! What is wrong with a spec, and how that is shown.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::editing::{Place, Problem};
use crate::limits;
use crate::property::Severity;
use crate::source::{Sources, Span};

/// One error.
#[derive(Debug)]
pub struct Diagnostic {
    message: String,
    span: Option<Span>,
    related: Vec<(Span, &'static str)>,
    help: Option<String>,
}

impl Diagnostic {
    /// An error at a span, or, without one, on the command line.
    pub fn new(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self { message: message.into(), span: span.into(), related: Vec::new(), help: None }
    }

    pub fn related(mut self, span: Span, label: &'static str) -> Self {
        self.related.push((span, label));
        self
    }

    /// Shows the use of a `def` too, unless the error is already there.
    pub fn used_at(self, site: Option<Span>) -> Self {
        match (site, self.span) {
            (Some(site), Some(span)) if !site.contains(span) => self.related(site, "where it is used here"),
            _ => self,
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the candidate nearest to `name`, in place of any other help, if one is near enough.
    pub fn near<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, candidates) {
            Some(candidate) => self.help(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }

    /// For a `name` that is none of a few `choices`, which `plural` describes.
    pub fn choices(self, name: &str, plural: &str, choices: &[&str]) -> Self {
        self.help(format!("the {plural} are `{}`", choices.join("`, `"))).near(name, choices.iter().copied())
    }

    pub fn render(&self, severity: Severity, sources: &Sources, styled: bool) -> String {
        let level = match severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let primary = self.span.map(|span| (span, AnnotationKind::Primary.span(span.range())));
        let related =
            self.related.iter().map(|&(span, label)| (span, AnnotationKind::Context.span(span.range()).label(label)));
        let annotations: Vec<_> = primary.into_iter().chain(related).collect();
        let snippets = annotations.chunk_by(|a, b| a.0.source == b.0.source).map(|in_one_source| {
            let source = &sources[in_one_source[0].0.source];
            let annotations = in_one_source.iter().map(|(_, annotation)| annotation.clone());
            Snippet::source(&source.text).path(&source.name).annotations(annotations)
        });
        let group = Group::with_title(level.primary_title(&self.message))
            .elements(snippets)
            .elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        if styled { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// The candidate that `name` is likely to be a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    Some(candidates.into_iter().filter_map(|candidate| Some((typos(&name, candidate)?, candidate))).min()?.1)
}

/// How many slips of the hand would turn `candidate` into a name in lower case, if they are few enough to be likely.
pub fn typos(name: &str, candidate: &str) -> Option<usize> {
    // Edit distance is quadratic in the length, and nobody types a longer name.
    const LONGEST: usize = 120;
    let tolerance = name.len() / 3;
    let is_possible = name.len() <= LONGEST && candidate.len().abs_diff(name.len()) <= tolerance;
    is_possible.then(|| strsim::osa_distance(name, &candidate.to_lowercase())).filter(|&distance| distance <= tolerance)
}

/// Proof that an error has been reported, so that what follows from it need not be.
#[derive(Clone, Copy, Debug)]
pub struct Reported(());

impl Reported {
    /// For a check that stops because another has reported the error, or will if there is one.
    pub const ELSEWHERE: Self = Self(());
}

/// The errors found so far.
#[derive(Debug, Default)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Keeps each error once, however many times the `def` that has it is used.
    pub fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        if !self.is_full() && !self.0.iter().any(|old| old.span == diagnostic.span && old.message == diagnostic.message)
        {
            self.0.push(diagnostic);
        }
        Reported(())
    }

    /// Whether a further error at this span would be of no use.
    pub fn covers(&self, span: Span) -> Option<Reported> {
        (self.is_full() || self.0.iter().any(|old| old.span == Some(span))).then_some(Reported(()))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.0.len() == limits::DIAGNOSTICS
    }
}

/// Why the specs were refused. It displays every diagnostic, each starting with `error: `, with no final line break.
#[derive(Debug)]
pub struct LoadError {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
}

impl LoadError {
    pub(crate) fn new(sources: Sources, diagnostics: Diagnostics) -> Self {
        let stopped = format!("stopped checking after {} errors", limits::DIAGNOSTICS);
        let stopped = diagnostics.is_full().then(|| Diagnostic::new(None, stopped));
        let mut diagnostics = diagnostics.0;
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics.extend(stopped);
        Self { sources, diagnostics }
    }

    /// Its diagnostics, for an editor.
    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        self.diagnostics.iter().map(|Diagnostic { message, span, related, help }| Problem {
            related: related.iter().map(|&(span, label)| (Place::new(&self.sources, span), label)).collect(),
            ..Problem::new(&self.sources, *span, Severity::Error, message, help.as_deref())
        })
    }

    /// As it is displayed, but with ANSI colours.
    pub fn styled(&self) -> String {
        self.render(true)
    }

    fn render(&self, styled: bool) -> String {
        let rendered =
            self.diagnostics.iter().map(|diagnostic| diagnostic.render(Severity::Error, &self.sources, styled));
        rendered.collect::<Vec<_>>().join("\n\n")
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for LoadError {}
