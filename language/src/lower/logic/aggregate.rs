//! Aggregates: which events they take, and what each contributes.

use std::mem;

use super::kinds::Kinds;
use super::scope::{Meaning, Node, Place, Scope};
use super::term::Operand;
use super::variables::Read;
use super::{Context, Expander, Lowered, every};
use crate::aggregate::{Aggregate, Derived, Let, Source, Statistic};
use crate::diagnostic::Reported;
use crate::formula::{self, Formula, Interval};
use crate::property::{Role, VariableId};
use crate::syntax::{Binary, Bounds, Expression, Name, Term};
use crate::value::Literal;

/// An aggregate as it was written.
pub(super) struct Written<'a> {
    pub statistic: Statistic,
    pub window: Option<&'a Bounds>,
    pub sample: Option<&'a Expression>,
    pub events: &'a Expression,
}

impl<'a> Expander<'_, 'a> {
    /// It becomes a `let` of its own, before the one that has it.
    pub(super) fn aggregate(&mut self, written: &Written<'a>, node: &Node<'a>) -> Lowered<Operand> {
        match self.context {
            Context::Let => {}
            // What it makes of its names depends on the arguments.
            Context::Def => return Err(Reported::ELSEWHERE),
            _ => {
                let help = "name it in the property, as in `let total = sum(n . wrote(fd, n))`, and use that name here";
                return self.fail(node.place.error("an aggregate must stand in a `let`, outside any other").help(help));
            }
        }
        let name = Name { text: String::new(), span: node.place.span, is_quoted: true };
        let variable = self.declare(&name, Role::Part)?;
        self.facts(variable).kinds = Kinds::NUMBER.or(Kinds::NULL);
        let outer = mem::take(&mut self.draft.reads);
        let lowered = self.within(Context::Aggregate, |this| this.below(1, |this| this.parts(written, &node.scope)));
        let inputs = mem::replace(&mut self.draft.reads, outer).iter().map(|read| read.variable).collect();
        self.draft.lets.push(Let { variable, inputs, value: Derived::Aggregate(lowered?) });
        self.read(Read { variable, place: node.place, is_computed: true })
    }

    fn parts(&mut self, written: &Written<'a>, outer: &Scope<'a>) -> Lowered<Aggregate> {
        let window = written.window.map_or(Ok(Interval::ANY), |bounds| self.interval(bounds, outer));
        let (mut scope, mut own) = (outer.clone(), Vec::new());
        for part in written.sample.into_iter().chain([written.events]) {
            self.declare_own(part, &mut scope, &mut own)?;
        }
        let sample = written.sample.map_or(Ok(formula::Term::Literal(Literal::Integer(1))), |written| {
            let sample = self.operand(written, &scope)?;
            self.require_numbers([&sample, &sample], "aggregated").map(|()| sample.term)
        });
        let of_sample = self.draft.reads.clone();
        let alternatives = self.operands_of_run(Binary::Or, written.events, &scope)?;
        let sources = every(alternatives.into_iter().map(|(written, scope)| {
            let known = self.draft.reads.len();
            let source = self.source(written, &scope)?;
            let reads = [&of_sample, &self.draft.reads[known..]].concat();
            every(reads.iter().map(|read| self.require_value(read, &source))).map(|_| source)
        }));
        let (window, sample, sources) = (window?, sample?, sources?);
        for (variable, name) in own {
            if !self.draft.reads.iter().any(|read| read.variable == variable) {
                self.doubt_wildcard(name, outer);
                self.unread(name, outer.place(name.span))?;
            }
        }
        Ok(Aggregate { statistic: written.statistic, window, sample, sources })
    }

    /// Each name that means nothing else stands for an argument of the event.
    fn declare_own(
        &mut self,
        written: &'a Expression,
        scope: &mut Scope<'a>,
        own: &mut Vec<(VariableId, &'a Name)>,
    ) -> Lowered<()> {
        if let Term::Name(name) = &written.term
            && !self.is_event(name)
            && self.variable(&name.text, scope).is_none()
            && !self.names_in(scope).any(|known| known == name.text)
            && self.lowerer.declared(&name.text, name.span)?.is_none()
        {
            let variable = self.declare(name, Role::Part)?;
            own.push((variable, name));
            *scope = scope.with(&[variable]);
        }
        written.term.operands().into_iter().try_for_each(|operand| self.declare_own(operand, scope, own))
    }

    /// The operands of a run of `and` or `or`, through any `def`s.
    fn operands_of_run(
        &mut self,
        operator: Binary,
        written: &'a Expression,
        scope: &Scope<'a>,
    ) -> Lowered<Vec<(&'a Expression, Scope<'a>)>> {
        let node = self.resolve(written, scope)?;
        match node.meaning {
            Meaning::Other(Term::Chain(own, operands)) if *own == operator => self.below(1, |this| {
                every(operands.iter().map(|operand| this.operands_of_run(operator, operand, &node.scope)))
                    .map(|all| all.concat())
            }),
            _ => Ok(vec![(written, scope.clone())]),
        }
    }

    fn source(&mut self, written: &'a Expression, scope: &Scope<'a>) -> Lowered<Source> {
        let parts = self.operands_of_run(Binary::And, written, scope)?;
        let mut parts = every(parts.iter().map(|(written, scope)| self.resolve(written, scope)))?;
        let is_pattern = |node: &Node<'a>| match node.meaning {
            Meaning::Unknown(name) => self.is_event(name),
            _ => matches!(node.meaning, Meaning::Event(..)),
        };
        let Some(place) = parts.iter().position(is_pattern) else {
            return self.lacks_pattern(scope.place(written.span));
        };
        let event = parts.remove(place);
        let (pattern, binds) = (self.pattern(&event, false)?, self.binds(&event)?);
        let conditions = every(parts.into_iter().map(|node| self.below(1, |this| this.formula_of(node))))?;
        Ok(Source { pattern, binds, condition: (!conditions.is_empty()).then_some(Formula::And(conditions)) })
    }

    fn lacks_pattern<T>(&mut self, place: Place) -> Lowered<T> {
        let help = "an aggregate takes the events that match a pattern, as in `count(wrote(fd, n) and n > 0)`";
        self.fail(place.error("expected an event pattern").help(help))
    }

    fn binds(&mut self, event: &Node<'a>) -> Lowered<Vec<(usize, VariableId)>> {
        let (arguments, mut binds) = (if let Meaning::Event(_, all) = event.meaning { all } else { &[] }, Vec::new());
        for (position, argument) in arguments.iter().enumerate() {
            if let Meaning::Variable(id) = self.resolve(argument, &event.scope)?.meaning
                && self.facts(id).variable.role == Role::Part
            {
                if binds.iter().any(|&(_, earlier)| earlier == id) {
                    let diagnostic = event.place.error(format!("this binds `{}` twice", self.facts(id).variable.name));
                    return self.fail(diagnostic.help("use two names, and compare them after `and`"));
                }
                binds.push((position, id));
            }
        }
        Ok(binds)
    }

    fn require_value(&mut self, &Read { variable, place, .. }: &Read, source: &Source) -> Lowered<()> {
        let in_pattern = self.draft.alphabet[source.pattern.0].variables();
        let is_given = in_pattern.chain(source.binds.iter().map(|&(_, id)| id)).any(|id| id == variable);
        let variable = &self.facts(variable).variable;
        if is_given || variable.role == Role::Let {
            return Ok(());
        }
        let diagnostic = place.error(format!("the event pattern of this aggregate gives `{}` no value", variable.name));
        self.fail(diagnostic.help("an aggregate reads the names in its pattern, constants, and the `let`s above it"))
    }
}
