//! The variables of a property: their declarations, their reads, and what their values can be.

use std::ops::Index;

use super::call::wrong_count;
use super::kinds::Kinds;
use super::scope::{Place, Scope};
use super::{Context, Expander, Lowered};
use crate::diagnostic::{Diagnostic, Reported};
use crate::limits;
use crate::property::{Role, Variable, VariableId};
use crate::resolve::{Declared, declared_twice};
use crate::source::Span;
use crate::syntax::Name;

#[derive(Default)]
pub(super) struct Variables(pub Vec<Facts>);

pub(super) struct Facts {
    pub variable: Variable,
    /// Where it is declared, or first read if it is free.
    pub span: Span,
    /// What its values can be.
    pub kinds: Kinds,
    /// The argument that gave it its type.
    pub typed_at: Option<Span>,
    pub is_in_pattern: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Read {
    pub variable: VariableId,
    pub place: Place,
    /// Whether it does more than show the value, or compare it for equality.
    pub is_computed: bool,
}

/// Whether only a part of the property can see such a variable.
fn is_nested(role: &Role) -> bool {
    matches!(role, Role::Bound | Role::Part)
}

impl Facts {
    /// As a spec would have it, to declare another of that name or to report it.
    pub fn name(&self) -> Name {
        Name { text: self.variable.name.clone(), span: self.span, is_quoted: true }
    }
}

impl Index<VariableId> for Variables {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.0[id.0].variable
    }
}

impl Variables {
    pub fn declared(&self) -> impl Iterator<Item = &Variable> {
        self.0.iter().map(|facts| &facts.variable)
    }

    /// Among those that the whole property can see.
    pub fn named(&self, name: &str) -> Option<VariableId> {
        let is_meant = |facts: &Facts| !is_nested(&facts.variable.role) && facts.variable.name == name;
        self.0.iter().position(is_meant).map(VariableId)
    }
}

impl<'a> Expander<'_, 'a> {
    pub(super) fn facts(&mut self, variable: VariableId) -> &mut Facts {
        &mut self.draft.variables.0[variable.0]
    }

    pub(super) fn declare(&mut self, name: &Name, role: Role) -> Lowered<VariableId> {
        self.count_term(&name.text)?;
        if matches!(name.keyword(), "_" | "true" | "false" | "null") {
            return self.fail(Diagnostic::new(name.span, format!("a variable cannot be called `{}`", name.text)));
        }
        if let Some(first) = self.draft.variables.named(&name.text).filter(|_| !is_nested(&role)) {
            let first = self.facts(first).span;
            return self.fail(declared_twice(name, first));
        }
        let id = VariableId(self.draft.variables.0.len());
        if id.0 == limits::VARIABLES {
            return Err(self.too_large(limits::VARIABLES, "variables"));
        }
        let kinds = if let Role::Local(first) | Role::Global(first) = &role { Kinds::of(first) } else { Kinds::ALL };
        let variable = Variable { name: name.text.clone(), ty: None, role };
        self.draft.variables.0.push(Facts { variable, span: name.span, kinds, typed_at: None, is_in_pattern: false });
        Ok(id)
    }

    /// A name that is read and means nothing yet is a free variable in a machine, and an error anywhere else.
    pub(super) fn free_variable(&mut self, name: &Name, scope: &Scope<'a>) -> Lowered<VariableId> {
        if matches!(self.context, Context::Guard | Context::Action) && !scope.is_in_def() {
            self.declare(name, Role::Free)
        } else {
            Err(self.unknown_value(name, scope))
        }
    }

    /// Whether a pattern has it as a free variable.
    pub(super) fn is_unread(&self, name: &Name) -> bool {
        !self.is_event(name) && [&self.draft, &self.trial].iter().any(|draft| draft.unread.contains(name.text.as_str()))
    }

    pub(super) fn unknown_value(&mut self, name: &Name, scope: &Scope<'a>) -> Reported {
        if let Some(reported) = self.lowerer.diagnostics.covers(name.span) {
            return reported;
        }
        let (place, text) = (scope.place(name.span), name.text.as_str());
        let is_free = self.is_unread(name);
        let diagnostic = match (self.context, self.lowerer.declarations.find(text, name.span)) {
            (_, Ok(Some(Declared::Def(def)))) => {
                wrong_count(text, def.parameters.len(), 0, place).related(def.signature, "declared here")
            }
            (Context::Constant(rule), _) if is_free => place.error(format!("`{text}` is no constant")).help(rule),
            (Context::Formula | Context::Def, _) if is_free => place
                .error(format!("`{text}` is not quantified, so it means `_` and has no value"))
                .help(format!("bind it with `forall {text} . …` or `exists {text} . …`")),
            (Context::Guard | Context::Action | Context::Formula, _) if text == "time" => place
                .error("there is no value `time`")
                .help("only a `rule` can read an event's time; elsewhere use a time bound, a window or an `interval`"),
            _ => {
                let mut unknown = place.error(format!("there is no value `{text}`"));
                if scope.is_in_def() {
                    unknown = unknown.help("a `def` sees no variable of a property, unless it is given as an argument");
                }
                let variables = self.draft.variables.0.iter().filter(|facts| match facts.variable.role {
                    Role::Bound | Role::Part => false,
                    Role::Free => facts.is_in_pattern,
                    _ => !scope.is_in_def(),
                });
                let known =
                    variables.map(|facts| facts.variable.name.as_str()).chain(self.draft.unread.iter().copied());
                let known = known.chain(self.lowerer.declarations.visible_in(name.span.source));
                unknown.near(text, known.chain(self.names_in(scope)).chain(["true", "false", "null"]))
            }
        };
        self.report(diagnostic)
    }

    /// What the values of a variable can be, by all of the property.
    pub(super) fn kinds(&self, variable: VariableId) -> Kinds {
        self.trial.variables.0.get(variable.0).map_or(Kinds::ALL, |facts| facts.kinds)
    }
}
