//! What rules, intervals and transitions share: patterns that bind all of their names, and `emit`.

use std::mem;

use super::call::wrong_count;
use super::kinds::Kinds;
use super::scope::Scope;
use super::{Context, Expander, Lowered, every};
use crate::derivation::Derivation;
use crate::diagnostic::Diagnostic;
use crate::property::PatternId;
use crate::rules::Emit;
use crate::syntax::{Application, Expression, Term};
use crate::variables::bits;

impl<'a> Expander<'_, 'a> {
    pub(super) fn binding_pattern(&mut self, written: &'a Expression) -> Lowered<PatternId> {
        self.draft.has_times = true;
        match &written.term {
            Term::Call(_, arguments) => self.declare_names(arguments)?,
            Term::Name(_) => {}
            _ => return self.fail(Diagnostic::new(written.span, "expected one event pattern")),
        }
        self.resolve(written, &Scope::default()).and_then(|node| self.pattern(&node, true))
    }

    /// Refuses the first of the reads so far that is of none of these variables, and forgets them all.
    pub(super) fn require_bound(&mut self, bound: u64, help: &str) -> Lowered<()> {
        let reads = mem::take(&mut self.draft.reads);
        let Some(read) = reads.iter().find(|read| bound & bits([read.variable]) == 0) else { return Ok(()) };
        let message = format!("`{}` has no value here", self.facts(read.variable).variable.name);
        self.fail(read.place.error(message).help(help))
    }

    pub(super) fn emit(&mut self, Application { name, arguments }: &'a Application) -> Lowered<Emit> {
        let (declarations, place, text) = (self.lowerer.declarations, Scope::default().place(name.span), &name.text);
        let (event, declared) = match declarations.event(text) {
            Some((event, Some(declared))) => (event, declared),
            Some(_) => return self.refuse(place, &format!("`{text}` is built in, so nothing can emit it")),
            None => {
                self.lowerer.diagnostics.covers(name.span).map_or(Ok(()), Err)?;
                let unknown = place.error(format!("there is no event `{text}`"));
                let unknown = unknown.help(format!("declare it, as in `event {text}(x)`"));
                return self.fail(unknown.near(text, declarations.callable_in(name.span.source)));
            }
        };
        let own = &mut self.lowerer.events[event.0];
        let types: Vec<_> = own.parameters.iter().map(|parameter| parameter.ty).collect();
        let diagnostic = if own.derivation == Some(Derivation::Interval) {
            place.error(format!("`{text}` is an interval, so nothing else can emit it"))
        } else if declared.pointcut.is_some() || own.pointcut.is_some() {
            place.error(format!("`{text}` has a pointcut, so only a program raises it"))
        } else if arguments.len() != types.len() {
            wrong_count(text, types.len(), arguments.len(), place)
        } else {
            own.derivation = Some(Derivation::Emitted);
            let arguments = every(arguments.iter().zip(types).map(|(written, ty)| {
                let value = self.within(Context::Action, |this| this.operand(written, &Scope::default()))?;
                match Kinds::of_type(ty) {
                    wanted if wanted.meets(value.kinds) => Ok(value.term),
                    wanted => self.refuse(value.place, &format!("`{text}` has {wanted} here, not {}", value.kinds)),
                }
            }));
            return Ok(Emit { event, arguments: arguments? });
        };
        self.fail(diagnostic.related(declared.signature, "declared here"))
    }
}
