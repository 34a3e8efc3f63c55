//! What `name(argument, …)` means: a `def`, an event, a function of the host, or an operator with its operand.

use super::scope::{Meaning, Place, Scope, Step};
use super::{Context, Expander, Lowered};
use crate::aggregate::Statistic;
use crate::diagnostic::{Diagnostic, Reported};
use crate::habits;
use crate::resolve::Declared;
use crate::syntax::{Expression, Name, Temporal, Term, Unary};

impl<'a> Expander<'_, 'a> {
    pub(super) fn call(
        &mut self,
        name: &'a Name,
        arguments: &'a [Expression],
        place: Place,
        scope: &Scope<'a>,
    ) -> Lowered<Step<'a>> {
        if let Some(def) = self.qtl.and_then(|qtl| qtl.find(&name.text)) {
            return self.expand_predicate(def, arguments, place, scope);
        }
        let declarations = self.lowerer.declarations;
        let event = declarations.event(&name.text);
        let is_own_event =
            event.is_some_and(|(_, event)| event.is_some_and(|it| it.name.span.source == name.span.source));
        if !is_own_event && let Some(Declared::Def(def)) = self.lowerer.declared(&name.text, name.span)? {
            return self.expand(def, arguments, place, scope);
        }
        let word = name.keyword();
        if let ("count", [events]) = (word, arguments)
            && matches!(self.context, Context::Let | Context::Aggregate | Context::Def)
            && declarations.function(word).is_none()
            && (event.is_none() || self.context == Context::Let)
            && !self.is_argument(events, scope)?
        {
            return Ok(Step::Stop(Meaning::Operator(word, events)));
        }
        let is_operator = matches!(word, "not" | "prefixes") || Temporal::prefix(word).is_some();
        Ok(Step::Stop(match (event, declarations.function(&name.text), arguments) {
            (None, None, [operand]) if is_operator => Meaning::Operator(word, operand),
            (_, _, [operand]) if is_operator && !self.is_argument(operand, scope)? => Meaning::Operator(word, operand),
            (Some((event, _)), ..) => Meaning::Event(event, arguments),
            (_, Some((index, arity)), _) if arity == arguments.len() => Meaning::Function(index, arguments),
            (_, Some((_, arity)), _) => return self.fail(wrong_count(&name.text, arity, arguments.len(), place)),
            _ => return Err(self.unknown_call(name, is_operator, scope)),
        }))
    }

    /// Whether it could be the argument of an event, and so is no formula or pattern.
    fn is_argument(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<bool> {
        Ok(match self.below(1, |this| this.resolve(written, scope))?.meaning {
            Meaning::Variable(_) | Meaning::Constant(_) => true,
            Meaning::Unknown(name) => !matches!(name.keyword(), "startup" | "shutdown" | "any"),
            Meaning::Other(Term::Binary(operator, ..)) => !operator.is_comparison(),
            Meaning::Other(term) => matches!(term, Term::Any | Term::Rest | Term::Unary(Unary::Negate, _)),
            Meaning::Event(..) | Meaning::Function(..) | Meaning::Operator(..) | Meaning::Recursive(..) => false,
        })
    }

    fn unknown_call(&mut self, name: &Name, is_operator: bool, scope: &Scope<'a>) -> Reported {
        if let Some(reported) = self.lowerer.diagnostics.covers(name.span) {
            return reported;
        }
        let (place, text) = (scope.place(name.span), name.text.as_str());
        let diagnostic = match name.keyword() {
            _ if is_operator => place.error(format!("`{text}` takes one operand, and there is no event of that name")),
            "concurrent" => place.error("`concurrent` is a whole body").help("write `never concurrent(a(), b())`"),
            "count" => place.error("there is no event `count`").help(
                "to count values, write `count(x . F)`; to count events, name that: `let calls = count(opened(_))`",
            ),
            word if Statistic::named(word).is_some() && self.context == Context::Let => place
                .error(format!("there is no event or `def` `{text}`"))
                .help(format!("say what each event contributes: `{text}(n . wrote(fd, n))`")),
            "absent" | "throughout" | "occurs" | "at_most_once" | "at_most_twice" | "precedes" | "chain_precedes"
            | "precedes_chain" | "leads_to" | "chain_leads_to" | "leads_to_chain" => place
                .error(format!("there is no event or `def` `{text}`"))
                .help("for the specification pattern of that name, write `import scopes`"),
            "forall" | "exists" => {
                place.error(format!("there is no event `{text}`")).help(format!("write `{text} x . F`"))
            }
            word => {
                let unknown = place.error(format!("there is no event or `def` `{text}`"));
                let help = habits::prefix(word).unwrap_or_else(|| format!("declare it, as in `event {text}(x)`"));
                unknown
                    .help(help)
                    .near(text, self.lowerer.declarations.callable_in(name.span.source).chain(["prefixes"]))
            }
        };
        self.report(diagnostic)
    }
}

pub(super) fn wrong_count(name: &str, wanted: usize, found: usize, place: Place) -> Diagnostic {
    let plural = if wanted == 1 { "" } else { "s" };
    place.error(format!("`{name}` takes {wanted} argument{plural}, but this has {found}"))
}
