//! Notes what is legal but seldom meant.

use super::Expander;
use super::scope::Scope;
use crate::diagnostic::nearest;
use crate::doubt::{Doubt, Doubtful};
use crate::property::{Body, Role};
use crate::source::Span;
use crate::syntax::{Expression, Name, Temporal, Term};

impl<'a> Expander<'_, 'a> {
    pub(super) fn doubt(&mut self, span: Span, kind: Doubtful) {
        self.draft.doubts.entry(span).or_insert(kind);
    }

    /// A leading `_` says that the name is meant to match anything.
    pub(super) fn doubt_wildcard(&mut self, name: &Name, scope: &Scope<'a>) {
        if name.text.starts_with('_') || self.draft.doubts.contains_key(&name.span) {
            return;
        }
        let variables = self.draft.variables.declared();
        let quantified = variables.filter(|variable| variable.role == Role::Quantified).map(|it| it.name.as_str());
        let near = nearest(&name.text, quantified.chain(self.names_in(scope))).map(str::to_owned);
        self.doubt(name.span, Doubtful::Wildcard { name: name.text.clone(), near });
    }

    pub(super) fn doubt_premise(&mut self, mut first: &Expression) {
        while self.lowerer.sources.text(first.span).is_some_and(|text| text.starts_with("always")) {
            match &first.term {
                Term::Temporal(Temporal::Always, ..) => return self.doubt(first.span, Doubtful::AlwaysInPremise),
                Term::Call(name, _) if name.keyword() == "always" && !self.is_event(name) => {
                    return self.doubt(first.span, Doubtful::AlwaysInPremise);
                }
                Term::Chain(_, operands) | Term::Temporal(_, _, operands) => first = &operands[0],
                _ => return,
            }
        }
    }

    /// Free variables are at home in a machine.
    pub(super) fn doubts(&self, body: &Body) -> Vec<Doubt> {
        let is_usual =
            |kind: &Doubtful| matches!((body, kind), (Body::Machine(_), Doubtful::Wildcard { near: None, .. }));
        let doubts = self.draft.doubts.iter().filter(|(_, kind)| !is_usual(kind));
        doubts.map(|(&span, kind)| Doubt { origin: self.lowerer.sources.origin(span), kind: kind.clone() }).collect()
    }
}
