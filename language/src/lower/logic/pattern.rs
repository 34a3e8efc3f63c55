//! Event patterns, which make up the alphabet.

use super::call::wrong_count;
use super::kinds::Kinds;
use super::scope::{Meaning, Node, Place, Scope};
use super::{Context, Expander, Lowered, constant, every};
use crate::diagnostic::Reported;
use crate::doubt::Doubtful;
use crate::interval::ENDS;
use crate::limits;
use crate::property::{Argument, Pattern, PatternId, Role, VariableId};
use crate::spec::EventId;
use crate::syntax::{Expression, Name, Temporal, Term};
use crate::value::{Literal, Type};

impl<'a> Expander<'_, 'a> {
    pub(super) fn is_event(&self, name: &Name) -> bool {
        self.lowerer.declarations.event(&name.text).is_some()
    }

    /// Only the pattern of a transition `binds` free variables and those of `var`.
    pub(super) fn pattern(&mut self, node: &Node<'a>, binds: bool) -> Lowered<PatternId> {
        let (event, written) = match node.meaning {
            Meaning::Event(event, arguments) => (event, arguments),
            Meaning::Unknown(name) => (self.bare_event(name, &node.scope)?, &[][..]),
            _ => {
                let help = "put a condition after `if`, and give each event a transition of its own";
                return self.fail(node.place.error("a transition takes one event pattern").help(help));
            }
        };
        let arguments = self.arguments(event, written, node, binds)?;
        self.draft.has_times |= self.lowerer.events[event.0].is_interval();
        let id = self.pattern_id(event, arguments)?;
        if self.context != Context::Aggregate {
            self.draft.outside_aggregates.insert(id);
        }
        Ok(id)
    }

    /// Adds a pattern to the alphabet, unless it is there.
    pub(super) fn pattern_id(&mut self, event: EventId, arguments: Vec<Argument>) -> Lowered<PatternId> {
        let key = (event, format!("{arguments:?}"));
        if let Some(&id) = self.draft.pattern_ids.get(&key) {
            return Ok(id);
        }
        let id = PatternId(self.draft.alphabet.len());
        if id.0 == limits::PATTERNS {
            return Err(self.too_large(limits::PATTERNS, "different event patterns"));
        }
        let thread = self.trial.thread.filter(|_| event != EventId::STARTUP && event != EventId::SHUTDOWN);
        self.draft.alphabet.push(Pattern { event, arguments, thread });
        self.draft.pattern_ids.insert(key, id);
        Ok(id)
    }

    fn bare_event(&mut self, name: &Name, scope: &Scope<'a>) -> Lowered<EventId> {
        let (place, text) = (scope.place(name.span), &name.text);
        match self.lowerer.declarations.event(text) {
            Some((built_in, None)) => Ok(built_in),
            Some((_, Some(event))) => {
                let arguments = if event.parameters.is_empty() { "" } else { ".." };
                let diagnostic = place.error(format!("the event `{text}` needs parentheses"));
                self.fail(
                    diagnostic.related(event.signature, "declared here").help(format!("write `{text}({arguments})`")),
                )
            }
            None if Temporal::prefix(name.keyword()).is_some() || name.keyword() == "not" => {
                self.refuse(place, &format!("`{text}` needs a formula after it"))
            }
            None => Err(self.unknown_event(name, scope)),
        }
    }

    fn unknown_event(&mut self, name: &Name, scope: &Scope<'a>) -> Reported {
        let declarations = self.lowerer.declarations;
        if self.lowerer.diagnostics.covers(name.span).is_some()
            || matches!(declarations.find(&name.text, name.span), Ok(Some(_)))
        {
            return self.unknown_value(name, scope);
        }
        let unknown = scope.place(name.span).error(format!("there is no event or `def` `{}`", name.text));
        let known = declarations.callable_in(name.span.source).chain(self.names_in(scope)).chain(["any"]);
        let unknown = unknown.near(&name.text, known.filter(|known| *known != name.text));
        self.report(unknown)
    }

    fn arguments(
        &mut self,
        id: EventId,
        written: &'a [Expression],
        node: &Node<'a>,
        binds: bool,
    ) -> Lowered<Vec<Argument>> {
        let event = &self.lowerer.events[id.0];
        let (listed, has_rest) = match written.split_last() {
            Some((Expression { term: Term::Rest, .. }, listed)) => (listed, true),
            _ => (written, event.is_interval() && written.len() + ENDS.len() == event.parameters.len()),
        };
        let types: Vec<_> = event.parameters.iter().map(|parameter| parameter.ty).collect();
        if listed.len() > types.len() || listed.len() < types.len() && !has_rest {
            let mut diagnostic = wrong_count(&event.name, types.len(), listed.len(), node.place);
            if let Some((_, Some(declaration))) = self.lowerer.declarations.event(&event.name) {
                diagnostic = diagnostic.related(declaration.signature, "declared here");
            }
            if listed.len() < types.len() {
                diagnostic = diagnostic.help("`_` skips one argument, and `..` the rest");
            }
            return self.fail(diagnostic);
        }
        let lowered = listed.iter().zip(&types).map(|(written, &ty)| self.argument(written, ty, &node.scope, binds));
        let mut arguments = every(lowered)?;
        self.refuse_double_binding(&arguments, node.place)?;
        arguments.resize(types.len(), Argument::Any);
        Ok(arguments)
    }

    fn argument(
        &mut self,
        written: &'a Expression,
        ty: Option<Type>,
        scope: &Scope<'a>,
        binds: bool,
    ) -> Lowered<Argument> {
        let node = self.resolve(written, scope)?;
        let place = node.place;
        match node.meaning {
            Meaning::Other(Term::Any) => Ok(Argument::Any),
            Meaning::Other(Term::Rest) => self.refuse(place, "`..` comes after the last argument of an event"),
            Meaning::Variable(variable) => self.variable_argument(variable, ty, place, binds),
            Meaning::Unknown(name) => {
                self.doubt_wildcard(name, &node.scope);
                self.unread(name, place)
            }
            _ => {
                let rule = "an argument is a constant, `_` or a variable; compare anything else in a condition";
                let literal = self.constant(node, rule)?.literal;
                if let (Literal::Text(text), None) = (&literal, ty) {
                    self.doubt(place.span, Doubtful::UntypedText(text.clone()));
                }
                self.fit(&self.as_qtl_text(&literal, ty).unwrap_or(literal), ty, place).map(Argument::Literal)
            }
        }
    }

    pub(super) fn fit(&mut self, literal: &Literal, ty: Option<Type>, place: Place) -> Lowered<Literal> {
        constant::fit(literal, ty).ok_or_else(|| {
            let ty = ty.map_or("a parameter".to_owned(), |ty| format!("the type `{ty}`"));
            let diagnostic = place.error(format!("`{literal}` is no value of {ty}"));
            self.report(if *literal == Literal::Null { diagnostic.help("a null pointer is `0`") } else { diagnostic })
        })
    }

    /// A misspelt constant would match anything, so a name in capitals that is near one is refused.
    pub(super) fn unread(&mut self, name: &'a Name, place: Place) -> Lowered<Argument> {
        let text = name.text.as_str();
        if self.draft.unread.insert(text)
            && text.contains(char::is_uppercase)
            && !text.contains(char::is_lowercase)
            && let Some(near) = self.lowerer.near_constant(name)
        {
            return self
                .fail(place.error(format!("there is no constant `{text}`")).help(format!("did you mean `{near}`?")));
        }
        Ok(Argument::Any)
    }

    fn variable_argument(&mut self, id: VariableId, ty: Option<Type>, place: Place, binds: bool) -> Lowered<Argument> {
        let facts = self.facts(id);
        let name = facts.variable.name.clone();
        match facts.variable.role {
            Role::Global(_) => {
                let diagnostic = place.error(format!("`{name}` is global, so a pattern cannot have it"));
                return self.fail(
                    diagnostic.help(format!("bind another name, and then write `if x == {name}` or `do {name} = x`")),
                );
            }
            Role::Let => {
                let diagnostic = place.error(format!("`{name}` is a `let`, so a pattern cannot have it"));
                return self.fail(diagnostic.help(format!("bind another name, and compare that with `{name}`")));
            }
            Role::Free | Role::Local(_) if !binds => return Ok(Argument::Any),
            Role::Local(_) => facts.kinds = facts.kinds.or(Kinds::of_type(ty)),
            _ if facts.typed_at.is_none() => facts.kinds = Kinds::of_type(ty),
            _ => {}
        }
        facts.is_in_pattern = true;
        match (facts.variable.ty.zip(facts.typed_at), ty) {
            (None, Some(_)) => (facts.variable.ty, facts.typed_at) = (ty, Some(place.span)),
            (Some((first, at)), Some(ty)) if !Kinds::of_type(Some(first)).meets(Kinds::of_type(Some(ty))) => {
                let message =
                    format!("`{name}` stands for parameters of the types `{first}` and `{ty}`, which are never equal");
                return self.fail(place.error(message).related(at, "the first is here"));
            }
            _ => {}
        }
        Ok(if self.facts(id).variable.role == Role::Part { Argument::Any } else { Argument::Variable(id) })
    }

    fn refuse_double_binding(&mut self, arguments: &[Argument], place: Place) -> Lowered<()> {
        for (index, argument) in arguments.iter().enumerate() {
            let &Argument::Variable(id) = argument else { continue };
            let variable = &self.facts(id).variable;
            if matches!(variable.role, Role::Free | Role::Local(_)) && arguments[..index].contains(argument) {
                let diagnostic = place.error(format!("this binds `{}` twice", variable.name));
                return self.fail(diagnostic.help("only a quantified variable is compared; use two names and a guard"));
            }
        }
        Ok(())
    }
}
