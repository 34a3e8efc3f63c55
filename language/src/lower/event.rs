//! Declarations of events.

use super::Lowerer;
use crate::resolve;
use crate::spec::{Event, Parameter};
use crate::syntax;

impl Lowerer<'_> {
    /// What has an error is left out, so that properties can still be checked against the rest.
    pub(super) fn event(&mut self, written: &syntax::Event) -> Event {
        let errors = self.diagnostics.count();
        resolve::distinct(written.parameters.iter().map(|parameter| &parameter.name), self.diagnostics);
        let alternatives = written.pointcut.as_ref().filter(|_| self.diagnostics.count() == errors);
        let typed: Vec<_> = written.parameters.iter().map(|typed| (&typed.name, self.type_of(typed))).collect();
        let parameters = typed.iter().map(|(name, ty)| Parameter { name: name.text.clone(), ty: ty.unwrap_or(None) });
        Event {
            name: written.name.text.clone(),
            parameters: parameters.collect(),
            pointcut: alternatives.and_then(|alternatives| self.pointcut(alternatives, &typed).ok()),
            derivation: None,
            origin: Some(self.sources.origin(written.name.span)),
        }
    }
}
