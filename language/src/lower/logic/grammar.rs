//! Recursive `def`s and local variables in patterns.
//!
//! A `def` that uses itself becomes a rule, once for each list of arguments.

use std::collections::VecDeque;

use super::scope::{Meaning, Node, Scope};
use super::{Expander, Lowered, every};
use crate::diagnostic::Diagnostic;
use crate::grammar::{Grammar, Phrase, Rule};
use crate::property::{Body, PatternId, Role, VariableId};
use crate::source::Span;
use crate::syntax::{Binary, Binder, Def, Expression, Name, Term, Unary};
use crate::value::Literal;
use crate::variables::bits;
use crate::{limits, resolve};

/// What has been collected of a property's grammar.
#[derive(Default)]
pub(super) struct Rules<'a> {
    uses: Vec<Use<'a>>,
    /// The scopes of the bodies that have yet to be lowered, which are those of the last uses.
    waiting: VecDeque<Scope<'a>>,
    /// An `exists` in an argument is lowered several times, and must come out the same.
    binders: Vec<(Span, Scope<'a>, Vec<VariableId>)>,
    locals: u64,
}

struct Use<'a> {
    def: &'a Def,
    arguments: Vec<Given>,
    parameters: Vec<VariableId>,
}

/// What tells apart the uses of a `def`.
#[derive(PartialEq)]
enum Given {
    Any,
    Constant(Literal),
    Quantified(VariableId),
    /// By its place among the parameters.
    Local(usize),
    Pattern(Phrase, Vec<usize>),
}

impl<'a> Expander<'_, 'a> {
    /// The body `match R`, or else `never R`.
    pub(super) fn pattern_body(&mut self, written: &'a Expression, is_wanted: bool) -> Lowered<Body> {
        let (start, mut bodies) = (self.phrase(written, &Scope::default()), Vec::new());
        while let Some(scope) = self.draft.rules.waiting.pop_front() {
            bodies.push(self.phrase(&self.draft.rules.uses[bodies.len()].def.body, &scope));
        }
        let (start, bodies) = match (start?, every(bodies.into_iter())?) {
            (Phrase::Regular(regex), _) => return Ok(if is_wanted { Body::Match(regex) } else { Body::Never(regex) }),
            other => other,
        };
        self.require_endings(&bodies)?;
        let rule = |(own, body): (&Use<'_>, _)| Rule {
            name: own.def.name.text.clone(),
            parameters: own.parameters.clone(),
            body,
        };
        Ok(Body::Grammar(Grammar {
            is_wanted,
            start,
            rules: self.draft.rules.uses.iter().zip(bodies).map(rule).collect(),
        }))
    }

    pub(super) fn nonterminal(&mut self, def: &'a Def, written: &'a [Expression], node: &Node<'a>) -> Lowered<Phrase> {
        let mut locals = Vec::new();
        let arguments = every(written.iter().map(|argument| self.given(argument, &node.scope, &mut locals)))?;
        let Rules { uses, waiting, .. } = &mut self.draft.rules;
        let is_of_def = |other: &Use<'_>| other.def.name.span == def.name.span;
        if let Some(known) = uses.iter().position(|other| is_of_def(other) && other.arguments == arguments) {
            return Ok(Phrase::Rule(known, locals));
        }
        if uses.iter().filter(|other| is_of_def(other)).count() == limits::USES_OF_A_RULE {
            let (name, limit) = (&def.name.text, limits::USES_OF_A_RULE);
            let diagnostic = node.place.error(format!("`{name}` is given over {limit} different lists of arguments"));
            return self.fail(diagnostic.help("a recursive `def` cannot pass itself an argument that keeps changing"));
        }
        uses.push(Use { def, arguments, parameters: locals.clone() });
        waiting.push_back(node.scope.inside(def, written, node.place));
        Ok(Phrase::Rule(uses.len() - 1, locals))
    }

    /// Adds the local variables of an argument to a list.
    fn given(&mut self, written: &'a Expression, scope: &Scope<'a>, locals: &mut Vec<VariableId>) -> Lowered<Given> {
        let mut place_of = |local| {
            locals.iter().position(|&own| own == local).unwrap_or_else(|| {
                locals.push(local);
                locals.len() - 1
            })
        };
        let node = self.resolve_to_recursion(written, scope)?;
        if !self.is_value(&node)? {
            let phrase = self.below(1, |this| this.phrase_of(&node))?;
            let free = self.free_locals(&phrase);
            let free = (0..limits::VARIABLES).filter(|index| free >> index & 1 == 1);
            return Ok(Given::Pattern(phrase, free.map(VariableId).map(place_of).collect()));
        }
        Ok(match node.meaning {
            Meaning::Variable(id) if self.draft.rules.locals & bits([id]) != 0 => Given::Local(place_of(id)),
            Meaning::Variable(id) => Given::Quantified(id),
            Meaning::Unknown(_) | Meaning::Other(Term::Any | Term::Rest) => Given::Any,
            _ => {
                Given::Constant(self.constant(node, "an argument is a pattern, a constant, `_` or a variable")?.literal)
            }
        })
    }

    fn is_value(&mut self, node: &Node<'a>) -> Lowered<bool> {
        match node.meaning {
            Meaning::Other(term @ (Term::Chain(..) | Term::Unary(..))) => {
                let first = self.resolve_to_recursion(term.operands()[0], &node.scope)?;
                self.below(1, |this| this.is_value(&first))
            }
            Meaning::Unknown(name) => Ok(name.keyword() != "any" && !self.is_event(name)),
            Meaning::Other(term) => Ok(matches!(term, Term::Any | Term::Rest | Term::Binary(..))),
            _ => Ok(matches!(node.meaning, Meaning::Variable(_) | Meaning::Constant(_) | Meaning::Function(..))),
        }
    }

    /// Whether what follows `exists` can only be a pattern.
    pub(super) fn is_pattern(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<bool> {
        let node = self.resolve(written, scope)?;
        Ok(match node.meaning {
            Meaning::Other(Term::Quantified(Binder::Exists, _, body)) => {
                self.below(1, |this| this.is_pattern(body, &node.scope))?
            }
            Meaning::Other(Term::Chain(operator, _)) => matches!(operator, Binary::BitOr | Binary::BitAnd),
            Meaning::Other(Term::Sequence(_) | Term::Repeat(..) | Term::Unary(Unary::Complement, _))
            | Meaning::Operator("prefixes", _) => true,
            _ => false,
        })
    }

    pub(super) fn exists(&mut self, names: &'a [Name], body: &'a Expression, node: &Node<'a>) -> Lowered<Phrase> {
        let mut binders = self.draft.rules.binders.iter();
        let variables = match binders.find(|(span, scope, _)| *span == node.place.span && scope.is(&node.scope)) {
            Some((_, _, known)) => known.clone(),
            None => {
                let fresh = names.iter().map(|name| self.declare(name, Role::Bound)).collect::<Lowered<Vec<_>>>()?;
                resolve::distinct(names, self.lowerer.diagnostics);
                self.draft.rules.locals |= bits(fresh.iter().copied());
                self.draft.rules.binders.push((node.place.span, node.scope.clone(), fresh.clone()));
                fresh
            }
        };
        let body = self.phrase(body, &node.scope.with(&variables))?;
        Ok(Phrase::Exists(variables, Box::new(body)))
    }

    pub(super) fn locals_of(&self, pattern: PatternId) -> u64 {
        bits(self.draft.alphabet[pattern.0].variables()) & self.draft.rules.locals
    }

    fn free_locals(&self, phrase: &Phrase) -> u64 {
        let inner = phrase.parts().iter().fold(0, |all, part| all | self.free_locals(part));
        match phrase {
            &Phrase::Binding(pattern) => self.locals_of(pattern),
            Phrase::Rule(_, arguments) => bits(arguments.iter().copied()),
            Phrase::Exists(variables, _) => inner & !bits(variables.iter().copied()),
            _ => inner,
        }
    }

    /// Refuses a rule that every match would have to use again.
    fn require_endings(&mut self, bodies: &[Phrase]) -> Lowered<()> {
        let mut ends = vec![false; bodies.len()];
        while let Some(rule) = (0..bodies.len()).rfind(|&rule| !ends[rule] && can_end(&bodies[rule], &ends)) {
            ends[rule] = true;
        }
        // Rules are numbered as they are met, so the last is the nearest to the cause.
        let Some(rule) = ends.iter().rposition(|&ends| !ends) else { return Ok(()) };
        let name = &self.draft.rules.uses[rule].def.name;
        let diagnostic = Diagnostic::new(name.span, format!("`{}` matches nothing, since it never ends", name.text));
        self.fail(diagnostic.help("give it an alternative with no recursion, or make the recursion optional with `?`"))
    }
}

fn can_end(phrase: &Phrase, ends: &[bool]) -> bool {
    match phrase {
        &Phrase::Rule(rule, _) => ends[rule],
        Phrase::Repeat(_, 0, _) => true,
        Phrase::Either(parts) => parts.iter().any(|part| can_end(part, ends)),
        _ => phrase.parts().iter().all(|part| can_end(part, ends)),
    }
}
