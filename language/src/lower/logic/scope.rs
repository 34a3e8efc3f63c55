//! What names mean. The argument of a `def` keeps the scope in which it was written, which makes `def`s hygienic.

use std::iter;
use std::rc::Rc;

use super::call::wrong_count;
use super::{Constant, Expander, Lowered};
use crate::diagnostic::{Diagnostic, Reported};
use crate::limits;
use crate::property::VariableId;
use crate::resolve::Declared;
use crate::source::Span;
use crate::spec::EventId;
use crate::syntax::{Def, Expression, Name, Term};
use crate::value::Literal;

/// The names around an expression. The default is that of a property's own text.
#[derive(Clone, Default)]
pub(super) struct Scope<'a> {
    /// By `forall`, `exists` and `count`, innermost last.
    bound: Rc<[VariableId]>,
    expansion: Option<Rc<Expansion<'a>>>,
}

/// One use of a `def`.
struct Expansion<'a> {
    def: &'a Def,
    /// Empty if the `def` is checked by itself.
    arguments: &'a [Expression],
    caller: Scope<'a>,
    /// The outermost use that led here.
    site: Option<Span>,
}

/// Some text, and the use of a `def` that brought it in.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub span: Span,
    site: Option<Span>,
}

/// An expression that is neither a `def` nor a parameter.
pub(super) struct Node<'a> {
    pub meaning: Meaning<'a>,
    pub scope: Scope<'a>,
    pub place: Place,
}

pub(super) enum Meaning<'a> {
    Variable(VariableId),
    Constant(Constant),
    /// A bare name that is nothing else.
    Unknown(&'a Name),
    Event(EventId, &'a [Expression]),
    Function(usize, &'a [Expression]),
    /// `not`, `prefixes`, `count` or a temporal operator, with its operand in parentheses.
    Operator(&'a str, &'a Expression),
    /// A `def` that uses itself, where a formula or a pattern is wanted.
    Recursive(&'a Def, &'a [Expression]),
    /// Neither a name, a literal nor a call.
    Other(&'a Term),
}

impl Place {
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span, message).used_at(self.site)
    }
}

impl<'a> Scope<'a> {
    /// That of a `def`'s body, with arguments that could be anything.
    pub fn of(def: &'a Def) -> Self {
        let expansion = Expansion { def, arguments: &[], caller: Self::default(), site: None };
        Self { bound: Rc::default(), expansion: Some(Rc::new(expansion)) }
    }

    pub fn with(&self, variables: &[VariableId]) -> Self {
        Self { bound: [&self.bound, variables].concat().into(), ..self.clone() }
    }

    pub fn is_in_def(&self) -> bool {
        self.expansion.is_some()
    }

    pub fn place(&self, span: Span) -> Place {
        Place { span, site: self.site() }
    }

    /// The outermost use of a `def` that led here.
    pub fn site(&self) -> Option<Span> {
        self.expansion.as_ref().and_then(|expansion| expansion.site)
    }

    /// That of the body of a `def` that is used here.
    pub fn inside(&self, def: &'a Def, arguments: &'a [Expression], place: Place) -> Self {
        let expansion = Expansion { def, arguments, caller: self.clone(), site: place.site.or(Some(place.span)) };
        Self { bound: Rc::default(), expansion: Some(Rc::new(expansion)) }
    }

    /// Whether every name means the same in both.
    pub fn is(&self, other: &Self) -> bool {
        self.bound == other.bound && self.expansion.as_ref().map(Rc::as_ptr) == other.expansion.as_ref().map(Rc::as_ptr)
    }

    /// What was given for a parameter, with its scope.
    pub fn argument(&self, name: &str) -> Option<(&'a Expression, Self)> {
        let Expansion { def, arguments, caller, .. } = self.expansion.as_deref()?;
        Some((arguments.get(def.parameters.iter().position(|own| own.text == name)?)?, caller.clone()))
    }

    /// The `def`s that led here, innermost first.
    pub fn defs(&self) -> impl Iterator<Item = &'a Def> {
        self.expansions().map(|expansion| expansion.def)
    }

    fn expansions(&self) -> impl Iterator<Item = &Expansion<'a>> {
        iter::successors(self.expansion.as_deref(), |expansion| expansion.caller.expansion.as_deref())
    }
}

pub(super) enum Step<'a> {
    Replace(&'a Expression, Scope<'a>),
    Stop(Meaning<'a>),
}

impl<'a> Expander<'_, 'a> {
    pub(super) fn resolve(&mut self, mut written: &'a Expression, scope: &Scope<'a>) -> Lowered<Node<'a>> {
        let mut scope = scope.clone();
        loop {
            match self.step(written, &scope)? {
                Step::Replace(inner, inner_scope) => (written, scope) = (inner, inner_scope),
                Step::Stop(meaning) => {
                    if let Meaning::Constant(Constant { literal: Literal::Text(text), .. }) = &meaning {
                        self.count_term(text)?;
                    }
                    return Ok(Node { meaning, place: scope.place(written.span), scope });
                }
            }
        }
    }

    /// Looks through one `def` or parameter.
    pub(super) fn step(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<Step<'a>> {
        self.count_term(if let Term::Name(name) | Term::Call(name, _) = &written.term { &name.text } else { "" })?;
        Ok(match &written.term {
            Term::Name(name) => self.name(name, scope)?,
            Term::Call(name, arguments) => self.call(name, arguments, scope.place(written.span), scope)?,
            Term::Literal(literal) => Step::Stop(Meaning::Constant(literal.clone().into())),
            &Term::Duration(nanoseconds) => Step::Stop(Meaning::Constant(Constant::duration(nanoseconds.into()))),
            other => Step::Stop(Meaning::Other(other)),
        })
    }

    /// The variable of this name, unless it is a free one that nothing has read.
    pub(super) fn variable(&self, name: &str, scope: &Scope<'a>) -> Option<VariableId> {
        let bound = scope.bound.iter().copied().rfind(|&id| self.draft.variables[id].name == name);
        bound.or_else(|| self.draft.variables.named(name).filter(|_| !scope.is_in_def()))
    }

    /// The bound variables and parameters that a scope has.
    pub(super) fn names_in<'s>(&'s self, scope: &'s Scope<'a>) -> impl Iterator<Item = &'s str> {
        let bound = scope.bound.iter().map(|&id| &self.draft.variables[id].name);
        let parameters = scope.expansion.iter().flat_map(|expansion| &expansion.def.parameters);
        bound.chain(parameters.map(|name| &name.text)).map(String::as_str)
    }

    fn name(&mut self, name: &'a Name, scope: &Scope<'a>) -> Lowered<Step<'a>> {
        if let Some(variable) = self.variable(&name.text, scope) {
            return Ok(Step::Stop(Meaning::Variable(self.within.own(variable))));
        }
        if let Some(expansion) = &scope.expansion
            && let Some(index) = expansion.def.parameters.iter().position(|parameter| parameter.text == name.text)
        {
            return Ok(Step::Replace(
                expansion.arguments.get(index).ok_or(Reported::ELSEWHERE)?,
                expansion.caller.clone(),
            ));
        }
        match self.lowerer.declared(&name.text, name.span)? {
            Some(Declared::Constant(declaration)) => {
                Ok(Step::Stop(Meaning::Constant(self.lowerer.value_of(name, declaration)?)))
            }
            Some(Declared::Def(def)) if def.parameters.is_empty() => {
                self.expand(def, &[], scope.place(name.span), scope)
            }
            _ => Ok(Step::Stop(Meaning::Unknown(name))),
        }
    }

    pub(super) fn expand(
        &mut self,
        def: &'a Def,
        arguments: &'a [Expression],
        place: Place,
        caller: &Scope<'a>,
    ) -> Lowered<Step<'a>> {
        let name = &def.name.text;
        if arguments.len() != def.parameters.len() {
            let diagnostic = wrong_count(name, def.parameters.len(), arguments.len(), place);
            return self.fail(diagnostic.related(def.signature, "declared here"));
        }
        if self.lowerer.bad_defs.contains(&def.name.span) {
            self.draft.has_bad_def = true;
            return Err(Reported::ELSEWHERE);
        }
        if self.stops_at_recursion && self.cycles.is_recursive(def) {
            return Ok(Step::Stop(Meaning::Recursive(def, arguments)));
        }
        if caller.expansions().any(|outer| outer.def.name.span == def.name.span) {
            let diagnostic = Diagnostic::new(place.span, format!("`{name}` is defined in terms of itself"));
            let help = "it may use itself in a pattern, or in a formula under `previous`, `next` or `weak_next`";
            return self.fail(diagnostic.related(def.name.span, "declared here").help(help));
        }
        self.enter_def(def, caller.inside(def, arguments, place))
    }

    pub(super) fn enter_def(&mut self, def: &'a Def, inside: Scope<'a>) -> Lowered<Step<'a>> {
        if inside.expansions().count() > limits::NESTING {
            return Err(self.too_large(limits::NESTING, "levels"));
        }
        self.body_or_marked(def, inside)
    }
}
