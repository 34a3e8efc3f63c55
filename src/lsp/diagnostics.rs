//! Problems, as the protocol has them.

use language::editing::{Place, Problem};
use language::property::Severity;
use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity};

use super::document::{Documents, range};

/// No editor shows more, and each takes a pass over the text.
const MOST_SHOWN: usize = 1000;

pub fn all(problems: Vec<Problem>, documents: &Documents) -> Vec<Diagnostic> {
    problems.into_iter().take(MOST_SHOWN).map(|problem| diagnostic(problem, documents)).collect()
}

pub fn crash() -> Diagnostic {
    let message = "rvtrace crashed while it checked this spec; the server's log says where".into();
    Diagnostic { severity: Some(DiagnosticSeverity::ERROR), ..Diagnostic::new_simple(Default::default(), message) }
}

/// One in another file is shown at the `import` that leads there.
fn diagnostic(problem: Problem, documents: &Documents) -> Diagnostic {
    let Problem { severity, mut message, help, place, import, mut related } = problem;
    let range_of = |place: &Place| range(place.text(), &place.range);
    if let Some(place) = place.as_ref().filter(|_| import.is_some()) {
        let name = place.file().rsplit('/').next().unwrap_or_default();
        message = format!("{name}:{}: {message}", range_of(place).start.line + 1);
        related.insert(0, (place.clone(), "it is here"));
    }
    message.extend(help.map(|help| format!("\nhelp: {help}")));
    let related = related.iter().filter_map(|(place, label)| {
        Some(DiagnosticRelatedInformation { location: documents.location(place)?, message: (*label).into() })
    });
    Diagnostic {
        range: import.or(place).as_ref().map(range_of).unwrap_or_default(),
        severity: Some(match severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::INFORMATION,
        }),
        source: Some("rvtrace".into()),
        message,
        related_information: Some(related.collect()),
        ..Diagnostic::default()
    }
}
