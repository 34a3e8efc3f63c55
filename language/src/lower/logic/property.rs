//! A property as a whole.

use std::mem;
use std::rc::Rc;

use super::scope::Scope;
use super::{Context, Cycles, Draft, Expander, Lowered, Lowerer, constant, every};
use crate::diagnostic::{Diagnostic, nearest};
use crate::formula::{Formula, Interval};
use crate::limits;
use crate::property::{Body, Message, Property, Quantifier, Role, Semantics, Severity};
use crate::reaction::Reaction;
use crate::source::Span;
use crate::syntax::{self, Clauses, Expression, Name, Share};
use crate::variables::bits;

const SEVERITIES: &[(&str, Severity)] =
    &[("error", Severity::Error), ("warning", Severity::Warning), ("note", Severity::Note)];
const SEMANTICS: &[(&str, Semantics)] = &[
    ("ltl3", Semantics::Ltl3),
    ("rv_ltl", Semantics::RvLtl),
    ("fltl", Semantics::Fltl),
    ("fltl4", Semantics::Fltl4),
    ("weak", Semantics::Weak),
    ("strong", Semantics::Strong),
];

/// What follows `report`, and `on violation`.
type Responses = (Lowered<Option<Message>>, Lowered<Vec<Reaction>>);

impl<'a> Lowerer<'a> {
    pub(in crate::lower) fn property(&mut self, written: &'a syntax::Property) -> Lowered<Property> {
        self.after_trial(written.name.span, Context::Formula, |expander| expander.property(written))
    }

    /// A variable's type may come after its first use, so a silent trial run goes first.
    pub(super) fn after_trial<T>(
        &mut self,
        owner: Span,
        context: Context,
        lower: impl Fn(&mut Expander<'_, 'a>) -> T,
    ) -> T {
        let (diagnostics, terms) = (mem::take(self.diagnostics), self.expanded_terms);
        let mut expander = Expander::new(self, owner, context);
        lower(&mut expander);
        let trial = expander.draft;
        (*self.diagnostics, self.expanded_terms) = (diagnostics, terms);
        lower(&mut Expander { trial, ..Expander::new(self, owner, context) })
    }
}

impl<'a> Expander<'_, 'a> {
    fn property(&mut self, syntax::Property { name, clauses }: &'a syntax::Property) -> Lowered<Property> {
        if let Some(qtl) = &clauses.qtl {
            (self.qtl, self.cycles) = (Some(qtl), Rc::new(Cycles::of(qtl.rules.values(), |name| qtl.find(&name.text))));
        }
        let quantifiers = self.quantifiers(clauses);
        let lets = self.lets(clauses);
        let vars = every(clauses.variables.iter().map(|variable| self.var(variable, clauses)));
        // Without all of its variables, the body would only give errors that are not real.
        let (quantifiers, _) = (quantifiers?, vars?);
        let (body, (report, on_violation)) = self.body(name, clauses);
        let assumption = clauses.assumption.as_ref().map(|written| self.assumption(written)).transpose();
        let alphabet = every(clauses.alphabet.iter().map(|written| self.regex(written, &Scope::default())));
        let severity =
            clauses.severity.as_ref().map(|name| self.lowerer.choose(name, "severity", "severities", SEVERITIES));
        let semantics = clauses.semantics.as_ref().map(|name| self.semantics(name, clauses));
        self.find_thread();
        let answers = self.answers(clauses, &quantifiers);
        let (body, assumption, _, ()) = (body?, assumption?, alphabet?, lets?);
        self.check_use_of_lets(&body, clauses)?;
        self.require_patterns(quantifiers.len())?;
        let filler_patterns = if self.qtl.is_some() { self.see_every_record()? } else { 0 };
        let reactions = self.reactions(clauses, &body, on_violation)?;
        let answers = answers?;
        let Draft { variables, alphabet, .. } = &self.draft;
        Ok(Property {
            name: name.text.clone(),
            origin: self.lowerer.sources.origin(name.span),
            severity: severity.transpose()?.unwrap_or_default(),
            report: report?,
            reactions,
            across_processes: clauses.across_processes,
            quantifiers,
            variables: variables.declared().cloned().collect(),
            lets: self.draft.lets.clone(),
            tallied: self.tallied(&body, &answers),
            answers,
            alphabet: alphabet.clone(),
            filler_patterns,
            doubts: self.doubts(&body),
            body,
            recursions: self.draft.recursions.clone(),
            semantics: semantics.transpose()?.unwrap_or_default(),
            assumption,
        })
    }

    fn quantifiers(&mut self, clauses: &'a Clauses) -> Lowered<Vec<Quantifier>> {
        if let Some((_, extra)) = clauses.quantifiers.get(limits::QUANTIFIED_VARIABLES) {
            let message = format!("a property may have at most {} quantified variables", limits::QUANTIFIED_VARIABLES);
            return self.fail(Diagnostic::new(extra.span, message));
        }
        every(clauses.quantifiers.iter().map(|(share, name)| {
            self.declare(name, Role::Quantified)?;
            match share {
                &Share::Fixed(quantifier) => Ok(quantifier),
                Share::Percent(written) => self.millionths(written).map(Quantifier::AtLeast),
            }
        }))
    }

    fn millionths(&mut self, percent: &'a Expression) -> Lowered<u32> {
        let (constant, place) = self.placed_constant(percent, &Scope::default(), "a percentage is a constant")?;
        let percent = constant::real(&constant.literal);
        let millionths = (percent * 1e4).round();
        if (0.0..=100.0).contains(&percent) && millionths / 1e4 == percent && constant.nanoseconds.is_none() {
            return Ok(millionths as u32);
        }
        self.refuse(place, "a percentage is a number from 0 to 100, with at most four decimals")
    }

    fn var(&mut self, written: &'a syntax::Variable, clauses: &Clauses) -> Lowered<()> {
        if let Some((keyword, _)) = clauses.body.as_ref().filter(|(_, body)| !matches!(body, syntax::Body::Machine(_)))
        {
            let diagnostic = Diagnostic::new(written.name.span, "only a state machine has a `var`");
            return self.fail(diagnostic.related(*keyword, "the body is no machine"));
        }
        let node = self.resolve(&written.value, &Scope::default())?;
        let first = self.constant(node, "the first value of a variable is a constant")?.literal;
        self.declare(&written.name, if written.is_global { Role::Global(first) } else { Role::Local(first) }).map(drop)
    }

    fn body(&mut self, name: &Name, clauses: &'a Clauses) -> (Lowered<Body>, Responses) {
        let report = |this: &mut Self, scope: &Scope<'a>| {
            (
                clauses.report.as_ref().map(|text| this.message(text, scope)).transpose(),
                this.on_violation(clauses, scope),
            )
        };
        let scope = Scope::default();
        let body = match clauses.body.as_ref().map(|(_, body)| body) {
            Some(syntax::Body::Machine(states)) => {
                return self.within(Context::Guard, |this| {
                    let report = report(this, &scope);
                    (this.machine(states).map(Body::Machine), report)
                });
            }
            Some(syntax::Body::Answer(_)) => {
                Ok(Body::Assert(Formula::Always(Interval::ANY, Box::new(Formula::Constant(true)))))
            }
            Some(syntax::Body::Rules(rules)) => {
                self.within(Context::Guard, |this| this.rules(rules, clauses)).map(Body::Rules)
            }
            Some(syntax::Body::Match(regex)) => self.pattern_body(regex, true),
            Some(syntax::Body::Never(regex)) => {
                self.concurrent(regex, clauses).unwrap_or_else(|| self.pattern_body(regex, false))
            }
            Some(syntax::Body::Assert(formula)) => self.assertion(formula).map(Body::Assert),
            None => {
                let diagnostic = Diagnostic::new(name.span, format!("`{}` has no body", name.text));
                self.fail(diagnostic.help(match clauses.lets.first() {
                    Some((first, _)) => format!("add `answer {0}`, or a bound: `assert always {0} <= 100`", first.text),
                    None => "add states, `match R`, `never R` or `assert F`".into(),
                }))
            }
        };
        let report = match &body {
            Ok(Body::Assert(formula)) => report(self, &scope.with(&formula.outer_variables())),
            Ok(_) => report(self, &scope),
            Err(reported) => (Err(*reported), Err(*reported)),
        };
        (body, report)
    }

    fn assertion(&mut self, written: &'a Expression) -> Lowered<Formula> {
        let formula = self.formula(written, &Scope::default());
        let mut formula = self.check_recursions().and(formula)?;
        match self.qtl {
            Some(_) => self.restrict_to_seen(&mut formula)?,
            None => self.check_guarding(&formula),
        }
        Ok(formula)
    }

    fn assumption(&mut self, written: &'a Expression) -> Lowered<Formula> {
        let formula = self.formula(written, &Scope::default())?;
        if formula.is_propositional() {
            return Ok(formula);
        }
        let is_recursive = formula.any(&|part| matches!(part, Formula::Recursive(..)));
        let parts =
            if is_recursive { "a `def` that uses itself" } else { "a quantifier, a comparison or a time bound" };
        self.fail(Diagnostic::new(written.span, format!("an assumption cannot have {parts}")))
    }

    fn semantics(&mut self, name: &Name, clauses: &Clauses) -> Lowered<Semantics> {
        if let Some((keyword, _)) = clauses.body.as_ref().filter(|(_, body)| !matches!(body, syntax::Body::Assert(_))) {
            let diagnostic = Diagnostic::new(name.span, "only a formula has a choice of semantics");
            return self.fail(diagnostic.related(*keyword, "the body is no `assert`"));
        }
        self.lowerer.choose(name, "semantics", "choices", SEMANTICS)
    }

    fn find_thread(&mut self) {
        self.draft.thread = self.draft.variables.named("thread").filter(|&thread| {
            let facts = &self.draft.variables.0[thread.0];
            facts.variable.role == Role::Quantified && !facts.is_in_pattern
        });
    }

    /// A quantified variable gets its values from patterns.
    fn require_patterns(&mut self, quantified: usize) -> Lowered<()> {
        let used = bits(self.draft.alphabet.iter().flat_map(|pattern| pattern.variables()));
        let unused = (0..quantified).filter(|index| used >> index & 1 == 0).map(|index| {
            let facts = &self.draft.variables.0[index];
            let name = &facts.variable.name;
            let mut diagnostic =
                Diagnostic::new(facts.span, format!("`{name}` is in no event pattern, so it has no values"));
            if let Some(near) = nearest(name, self.draft.unread.iter().copied()) {
                diagnostic = diagnostic.help(if near == name {
                    "a `def` sees no variable of a property, unless it is given as an argument".to_owned()
                } else {
                    format!("a pattern has `{near}`")
                });
            }
            self.fail::<()>(diagnostic)
        });
        every(unused).map(drop)
    }
}
