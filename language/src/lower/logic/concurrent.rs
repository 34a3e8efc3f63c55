//! `never concurrent(A, B)`

use super::scope::Scope;
use super::{Expander, Lowered, every};
use crate::diagnostic::Diagnostic;
use crate::formula::Regex;
use crate::property::{Body, PatternId, Quantifier};
use crate::source::Span;
use crate::spec::EventId;
use crate::syntax::{Clauses, Expression, Share, Term};

/// Each event of one side is compared with each of the other.
const MOST_ALTERNATIVES: usize = 32;

impl<'a> Expander<'_, 'a> {
    /// `None` if what follows `never` is an ordinary pattern.
    pub(super) fn concurrent(&mut self, written: &'a Expression, clauses: &Clauses) -> Option<Lowered<Body>> {
        let Term::Call(name, operands) = &written.term else { return None };
        let is_declared = !matches!(self.lowerer.declarations.find(&name.text, name.span), Ok(None));
        if name.keyword() != "concurrent" || self.is_event(name) || is_declared {
            return None;
        }
        let sides = every(operands.iter().map(|operand| self.side(operand)));
        Some(self.check_clauses(name.span, clauses).and(sides).and_then(|sides| {
            match sides.try_into() {
                Ok(sides) => Ok(Body::Concurrent(sides)),
                Err(_) => self.fail(
                    Diagnostic::new(written.span, "`concurrent` takes two event patterns")
                        .help("to keep an event from happening twice at once, write it twice"),
                ),
            }
        }))
    }

    fn side(&mut self, written: &'a Expression) -> Lowered<Vec<PatternId>> {
        let alternatives = match self.regex(written, &Scope::default())? {
            Regex::Either(alternatives) => alternatives,
            only => vec![only],
        };
        if alternatives.len() > MOST_ALTERNATIVES {
            let message = format!("a side of `concurrent` may have at most {MOST_ALTERNATIVES} event patterns");
            return self.fail(Diagnostic::new(written.span, message));
        }
        let pattern = |alternative| {
            let Regex::Event(id) = alternative else {
                return Err("a side of `concurrent` is one event pattern, or several joined by `|`");
            };
            let event = self.draft.alphabet[id.0].event;
            let mut moments = self.lowerer.events[event.0].pointcut.iter().flat_map(|it| &it.alternatives);
            if event <= EventId::SHUTDOWN {
                Err("`startup` and `shutdown` are of no thread, so nothing is concurrent with them")
            } else if moments.any(|moment| moment.target.subject.is_in_kernel()) {
                Err("`concurrent` knows the locks of programs, so it cannot judge an event in the kernel")
            } else {
                Ok(id)
            }
        };
        let patterns: Result<_, _> = alternatives.into_iter().map(pattern).collect();
        patterns.or_else(|cause| self.fail(Diagnostic::new(written.span, cause)))
    }

    fn check_clauses(&mut self, keyword: Span, clauses: &Clauses) -> Lowered<()> {
        let is_each = |share: &Share| matches!(share, Share::Fixed(Quantifier::Each));
        let is_thread = |name: &str| name == "thread" && self.trial.thread.is_some();
        let extra = clauses.alphabet.iter().chain(&clauses.assumption).next();
        let diagnostic = if let Some((_, name)) = clauses.quantifiers.iter().find(|(share, _)| !is_each(share)) {
            Diagnostic::new(name.span, "`never concurrent` is sliced only by `for each`")
        } else if let Some((_, name)) = clauses.quantifiers.iter().find(|(_, name)| is_thread(&name.text)) {
            Diagnostic::new(name.span, "no two events of one thread are concurrent").help("remove `for each thread`")
        } else if let Some(extra) = extra {
            Diagnostic::new(extra.span, "`never concurrent` sees only its own events, so this would change nothing")
        } else if clauses.across_processes {
            Diagnostic::new(keyword, "`concurrent` compares the threads of one process")
                .help("remove `across processes`")
        } else if !self.lowerer.knows_threads {
            Diagnostic::new(keyword, "`concurrent` needs a spec that watches locks and joins")
                .help("add `import locks`")
        } else {
            return Ok(());
        };
        self.fail(diagnostic)
    }
}
