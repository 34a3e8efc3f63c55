//! Patterns over sequences of events.

use super::scope::{Meaning, Node, Scope};
use super::{Expander, Lowered, constant, every};
use crate::formula::Regex;
use crate::syntax::{Binary, Bounds, Expression, Term, Unary};

impl<'a> Expander<'_, 'a> {
    pub(super) fn regex(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<Regex> {
        let node = self.resolve(written, scope)?;
        self.below(1, |this| this.regex_of(&node))
    }

    pub(super) fn regex_of(&mut self, node: &Node<'a>) -> Lowered<Regex> {
        let scope = &node.scope;
        match node.meaning {
            Meaning::Unknown(name) if name.keyword() == "any" => Ok(Regex::Any),
            Meaning::Unknown(_) | Meaning::Event(..) => self.pattern(node, false).map(Regex::Event),
            Meaning::Operator("prefixes", inner) => self.regex(inner, scope).map(Box::new).map(Regex::Prefixes),
            Meaning::Other(Term::Unary(Unary::Complement, inner)) => {
                self.regex(inner, scope).map(Box::new).map(Regex::Complement)
            }
            Meaning::Other(Term::Sequence(parts)) => self.joined(Regex::Sequence, parts, scope),
            Meaning::Other(Term::Chain(Binary::BitOr, parts)) => self.joined(Regex::Either, parts, scope),
            Meaning::Other(Term::Chain(Binary::BitAnd, parts)) => self.joined(Regex::Both, parts, scope),
            Meaning::Other(Term::Repeat(inner, bounds)) => self.repeat(inner, bounds, scope),
            _ => self.no_regex(node),
        }
    }

    /// With no part that is the same again.
    fn joined(
        &mut self,
        join: fn(Vec<Regex>) -> Regex,
        written: &'a [Expression],
        scope: &Scope<'a>,
    ) -> Lowered<Regex> {
        let parts = every(written.iter().map(|part| self.regex(part, scope)))?;
        let flat = parts.into_iter().flat_map(|part| match (join(Vec::new()), part) {
            (Regex::Sequence(_), Regex::Sequence(inner))
            | (Regex::Either(_), Regex::Either(inner))
            | (Regex::Both(_), Regex::Both(inner)) => inner,
            (_, other) => vec![other],
        });
        Ok(join(flat.collect()))
    }

    fn repeat(&mut self, inner: &'a Expression, bounds: &'a Bounds, scope: &Scope<'a>) -> Lowered<Regex> {
        let (inner, least) = (self.regex(inner, scope), self.times(&bounds.from, scope));
        let (most, least) = (bounds.to.as_ref().map(|to| self.times(to, scope)).transpose()?, least?);
        if let Some(to) = bounds.to.as_ref().filter(|_| most < Some(least)) {
            return self
                .refuse(scope.place(bounds.from.span.to(to.span)), "the first count is greater than the second");
        }
        Ok(Regex::Repeat(Box::new(inner?), least, most))
    }

    fn times(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<u32> {
        let node = self.resolve(written, scope)?;
        let place = node.place;
        let count = self.constant(node, "a number of repeats is a constant")?;
        match constant::whole(&count.literal).map(u32::try_from) {
            Some(Ok(times)) if count.nanoseconds.is_none() => Ok(times),
            _ => self.refuse(place, &format!("a number of repeats is a whole number from 0 to {}", u32::MAX)),
        }
    }

    fn no_regex(&mut self, node: &Node<'a>) -> Lowered<Regex> {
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
