//! Patterns over sequences of events.

use super::scope::{Meaning, Node, Scope};
use super::{Expander, Lowered, constant, every};
use crate::formula::Regex;
use crate::grammar::Phrase;
use crate::syntax::{Binary, Binder, Bounds, Expression, Term, Unary};

impl<'a> Expander<'_, 'a> {
    /// A pattern for a place where a grammar cannot be.
    pub(super) fn regex(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<Regex> {
        self.regular(written, scope, "can only be what follows `match` or `never`")
    }

    fn regular(&mut self, written: &'a Expression, scope: &Scope<'a>, rule: &str) -> Lowered<Regex> {
        let (what, help) = match self.phrase(written, scope)? {
            Phrase::Regular(regex) => return Ok(regex),
            phrase if has_rule(&phrase) => {
                ("a recursive `def`", "`~`, `&` and `|=>` work on the parts with no recursion")
            }
            _ => ("a local variable", "a variable of `for each` can be anywhere"),
        };
        self.fail(scope.place(written.span).error(format!("a pattern with {what} {rule}")).help(help))
    }

    pub(super) fn phrase(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<Phrase> {
        let node = self.resolve_to_recursion(written, scope)?;
        self.below(1, |this| this.phrase_of(&node))
    }

    pub(super) fn phrase_of(&mut self, node: &Node<'a>) -> Lowered<Phrase> {
        let scope = &node.scope;
        Ok(match node.meaning {
            Meaning::Unknown(name) if name.keyword() == "any" => Phrase::Regular(Regex::Any),
            Meaning::Unknown(_) | Meaning::Event(..) => match self.pattern(node, false)? {
                pattern if self.locals_of(pattern) == 0 => Phrase::Regular(Regex::Event(pattern)),
                pattern => Phrase::Binding(pattern),
            },
            Meaning::Recursive(def, arguments) => self.nonterminal(def, arguments, node)?,
            Meaning::Other(Term::Quantified(Binder::Exists, names, body)) => self.exists(names, body, node)?,
            Meaning::Operator("prefixes", inner) => match self.phrase(inner, scope)? {
                Phrase::Regular(inner) => Phrase::Regular(Regex::Prefixes(Box::new(inner))),
                inner => Phrase::Prefixes(Box::new(inner)),
            },
            Meaning::Other(Term::Unary(Unary::Complement, inner)) => Phrase::Regular(Regex::Complement(Box::new(
                self.regular(inner, scope, "cannot be negated with `~`")?,
            ))),
            Meaning::Other(Term::Chain(Binary::BitAnd, parts)) => {
                let parts = every(parts.iter().map(|part| self.regular(part, scope, "cannot be a side of `&`")))?;
                Phrase::Regular(flat(Regex::Both, parts))
            }
            Meaning::Other(Term::Sequence(parts)) => self.joined(Regex::Sequence, Phrase::Sequence, parts, scope)?,
            Meaning::Other(Term::Chain(Binary::BitOr, parts)) => {
                self.joined(Regex::Either, Phrase::Either, parts, scope)?
            }
            Meaning::Other(Term::Repeat(inner, bounds)) => self.repeat(inner, bounds, scope)?,
            _ => return self.no_regex(node),
        })
    }

    fn joined(
        &mut self,
        join_regular: fn(Vec<Regex>) -> Regex,
        join: fn(Vec<Phrase>) -> Phrase,
        written: &'a [Expression],
        scope: &Scope<'a>,
    ) -> Lowered<Phrase> {
        let parts = every(written.iter().map(|part| self.phrase(part, scope)))?;
        if parts.iter().any(|part| !matches!(part, Phrase::Regular(_))) {
            return Ok(join(parts));
        }
        let regular = |part| if let Phrase::Regular(regex) = part { Some(regex) } else { None };
        Ok(Phrase::Regular(flat(join_regular, parts.into_iter().filter_map(regular).collect())))
    }

    fn repeat(&mut self, inner: &'a Expression, bounds: &'a Bounds, scope: &Scope<'a>) -> Lowered<Phrase> {
        let (inner, least) = (self.phrase(inner, scope), self.times(&bounds.from, scope));
        let (most, least) = (bounds.to.as_ref().map(|to| self.times(to, scope)).transpose()?, least?);
        if let Some(to) = bounds.to.as_ref().filter(|_| most < Some(least)) {
            return self
                .refuse(scope.place(bounds.from.span.to(to.span)), "the first count is greater than the second");
        }
        Ok(match inner? {
            Phrase::Regular(inner) => Phrase::Regular(Regex::Repeat(Box::new(inner), least, most)),
            inner => Phrase::Repeat(Box::new(inner), least, most),
        })
    }

    fn times(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<u32> {
        let (count, place) = self.placed_constant(written, scope, "a number of repeats is a constant")?;
        match constant::whole(&count.literal).map(u32::try_from) {
            Some(Ok(times)) if count.nanoseconds.is_none() => Ok(times),
            _ => self.refuse(place, &format!("a number of repeats is a whole number from 0 to {}", u32::MAX)),
        }
    }

    fn no_regex(&mut self, node: &Node<'a>) -> Lowered<Phrase> {
        let (found, help) = match node.meaning {
            Meaning::Other(Term::Chain(Binary::Or, _)) => ("a formula", "`or` is written `|` in a pattern"),
            Meaning::Other(Term::Chain(..)) => {
                ("a formula", "`and` is written `&` in a pattern, and `;` means \"and then\"")
            }
            Meaning::Other(Term::Unary(Unary::Not, _)) | Meaning::Operator("not", _) => {
                ("a formula", "`~R` is any sequence but those of `R`, and `any & ~R` is one event")
            }
            Meaning::Other(Term::Any) => ("`_`", "any one event is `any`"),
            Meaning::Variable(_) | Meaning::Constant(_) | Meaning::Function(..) => {
                ("a value", "an event pattern is `name(argument, …)`")
            }
            _ => ("a formula", "a formula goes after `assert`"),
        };
        self.fail(node.place.error(format!("expected a pattern, found {found}")).help(help))
    }
}

/// Joins parts, with none that is the same again.
fn flat(join: fn(Vec<Regex>) -> Regex, parts: Vec<Regex>) -> Regex {
    let flat = parts.into_iter().flat_map(|part| match (join(Vec::new()), part) {
        (Regex::Sequence(_), Regex::Sequence(inner))
        | (Regex::Either(_), Regex::Either(inner))
        | (Regex::Both(_), Regex::Both(inner)) => inner,
        (_, other) => vec![other],
    });
    join(flat.collect())
}

fn has_rule(phrase: &Phrase) -> bool {
    matches!(phrase, Phrase::Rule(..)) || phrase.parts().iter().any(has_rule)
}
