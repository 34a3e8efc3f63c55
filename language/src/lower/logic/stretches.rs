//! What the library of scopes cannot say with conditions alone. It marks those places with `def`s of known names.

use super::scope::{Meaning, Scope, Step};
use super::{Expander, Lowered};
use crate::diagnostic::Diagnostic;
use crate::syntax::{Def, Expression};

impl<'a> Expander<'_, 'a> {
    /// What a use of a `def` stands for, given the scope of its body. For most that is the body.
    pub(super) fn body_or_marked(&mut self, def: &'a Def, inside: Scope<'a>) -> Lowered<Step<'a>> {
        match def.name.text.as_str() {
            "ends_at_once" if let Some((written, scope)) = inside.argument("Scope") => {
                let up_to = self.use_of("up_to_first", false, written, &scope)?;
                if let Some((close, scope)) = up_to.and_then(|up_to| up_to.argument("Close")) {
                    return Ok(Step::Replace(close, scope));
                }
            }
            "in_stretches"
                if self.may_be_after_first_event()
                    && let Some((written, scope)) = inside.argument("Scope") =>
            {
                let first = self.use_of("from_first_event", true, written, &scope)?;
                if first.is_some() {
                    let message = "this pattern is used at later events, but its scope counts from the first";
                    let help = "under a temporal operator, give it `globally` or a condition such as \
                                `during(Open, Close)`, or write the formula with `until` or `unless`";
                    return self.fail(Diagnostic::new(inside.site().unwrap_or(written.span), message).help(help));
                }
            }
            _ => {}
        }
        Ok(Step::Replace(&def.body, inside))
    }

    /// The scope inside a use of the `def` of this name that an expression comes to, or if `may_be_part` that it has.
    fn use_of(
        &mut self,
        name: &str,
        may_be_part: bool,
        written: &'a Expression,
        scope: &Scope<'a>,
    ) -> Lowered<Option<Scope<'a>>> {
        let (mut pending, mut found) = (vec![(written, scope.clone())], None);
        while let Some((written, scope)) = pending.pop().filter(|_| found.is_none()) {
            match self.step(written, &scope)? {
                Step::Replace(_, inside) if inside.defs().next().is_some_and(|def| def.name.text == name) => {
                    found = Some(inside);
                }
                Step::Replace(inner, inside) => pending.push((inner, inside)),
                Step::Stop(Meaning::Operator(..) | Meaning::Other(_) | Meaning::Recursive(..)) if may_be_part => {
                    pending.extend(written.term.operands().into_iter().map(|operand| (operand, scope.clone())));
                }
                Step::Stop(_) => {}
            }
        }
        Ok(found)
    }
}
