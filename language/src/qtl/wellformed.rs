//! What DejaVu asks of a document besides its grammar.

use std::collections::{HashMap, HashSet};

use super::{Document, Prop};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::limits;
use crate::resolve::{declared_twice, distinct};
use crate::source::Span;
use crate::syntax::{Def, Event, Expression, Name, Temporal, Term, TypedName};

/// Returns the events that it uses without declaring any.
pub fn check(document: &Document, diagnostics: &mut Diagnostics) -> Vec<Event> {
    let Document { events, macros, props } = document;
    distinct(events.iter().map(|event| &event.name).chain(macros.iter().map(|def| &def.name)), diagnostics);
    for def in macros.iter().chain(props.iter().flat_map(|prop| &prop.rules)) {
        distinct(&def.parameters, diagnostics);
        Variables { bound: Vec::new(), diagnostics }.bind(&def.parameters, &def.body);
    }
    let of_events = events.iter().map(|it| (it.name.text.as_str(), (it.parameters.len(), it.signature)));
    let mut calls = Calls {
        events: of_events.collect(),
        are_declared: !events.is_empty(),
        macros: macros.iter().map(|def| (def.name.text.as_str(), def)).collect(),
        inferred: Vec::new(),
        count: 0,
        diagnostics,
    };
    for prop in props {
        Variables { bound: Vec::new(), diagnostics: calls.diagnostics }.visit(&prop.formula);
        calls.check(prop);
    }
    calls.inferred
}

struct Variables<'a, 'd> {
    /// Each with whether it is used.
    bound: Vec<(&'a Name, bool)>,
    diagnostics: &'d mut Diagnostics,
}

impl<'a> Variables<'a, '_> {
    fn bind(&mut self, names: &'a [Name], body: &'a Expression) {
        let outer = self.bound.len();
        for name in names {
            if let Some((hidden, is_used)) = self.bound[..outer].iter_mut().find(|(it, _)| it.text == name.text) {
                let diagnostic = Diagnostic::new(name.span, format!("this hides another `{}`", name.text));
                self.diagnostics.report(diagnostic.related(hidden.span, "that is bound here").help("rename one"));
                *is_used = true;
            }
            self.bound.push((name, false));
        }
        self.visit(body);
        for (name, _) in self.bound.drain(outer..).filter(|(_, is_used)| !is_used) {
            self.diagnostics.report(Diagnostic::new(name.span, format!("`{}` is never used", name.text)));
        }
    }

    fn visit(&mut self, expression: &'a Expression) {
        match &expression.term {
            Term::Quantified(_, names, body) => self.bind(names, body),
            Term::Name(name) => {
                let meant = self.bound.iter_mut().filter(|(bound, _)| bound.text == name.text);
                if meant.map(|(_, is_used)| *is_used = true).count() == 0 {
                    let text = &name.text;
                    let diagnostic = Diagnostic::new(name.span, format!("the variable `{text}` is free"))
                        .help(format!("bind it, as in `Forall {text} . …`, or write a constant as `\"{text}\"`"))
                        .near(text, self.bound.iter().map(|(bound, _)| bound.text.as_str()));
                    self.diagnostics.report(diagnostic);
                }
            }
            other => other.operands().into_iter().for_each(|operand| self.visit(operand)),
        }
    }
}

/// Checks the uses of events, macros and rules.
struct Calls<'a, 'd> {
    /// Each with its number of arguments, and the place that says so.
    events: HashMap<&'a str, (usize, Span)>,
    are_declared: bool,
    macros: HashMap<&'a str, &'a Def>,
    inferred: Vec<Event>,
    count: usize,
    diagnostics: &'d mut Diagnostics,
}

impl<'a> Calls<'a, '_> {
    fn check(&mut self, prop: &'a Prop) {
        distinct(prop.rules.iter().map(|rule| &rule.name), self.diagnostics);
        let rules: HashMap<_, _> = prop.rules.iter().map(|rule| (rule.name.text.as_str(), rule)).collect();
        for Def { name, .. } in &prop.rules {
            let event = self.events.get(name.text.as_str()).filter(|_| self.are_declared).map(|&(_, place)| place);
            if let Some(other) = event.or(self.macros.get(name.text.as_str()).map(|def| def.name.span)) {
                self.diagnostics.report(declared_twice(name, other));
            }
        }
        // Each with whether a rule may be used there. They are taken in the order of the text.
        let mut pending = Vec::from_iter(prop.rules.iter().rev().map(|rule| (&rule.body, false)));
        pending.push((&prop.formula, true));
        let mut used_macros = HashSet::new();
        while let Some((expression, is_protected)) = pending.pop() {
            self.count += 1;
            if self.count > limits::EXPANDED_TERMS {
                let message = format!("the spec expands to over {} terms, which is the limit", limits::EXPANDED_TERMS);
                self.diagnostics.report(Diagnostic::new(None, message));
                return;
            }
            let Term::Call(name, arguments) = &expression.term else {
                let is_protected = is_protected || matches!(expression.term, Term::Temporal(Temporal::Previous, ..));
                pending.extend(expression.term.operands().into_iter().rev().map(|operand| (operand, is_protected)));
                continue;
            };
            let (text, use_site) = (name.text.as_str(), (arguments.len(), expression.span));
            let signature = if let Some(rule) = rules.get(text) {
                if !is_protected {
                    let message = format!("a rule uses the rule `{text}` outside any `@`");
                    let help = "a rule may ask only what rules were at the event before; a macro has no such limit";
                    self.diagnostics.report(Diagnostic::new(expression.span, message).help(help));
                }
                (rule.parameters.len(), rule.signature)
            } else if let Some(def) = self.macros.get(text) {
                pending.extend(used_macros.insert(text).then_some((&def.body, true)));
                (def.parameters.len(), def.signature)
            } else {
                self.event(name, use_site, rules.keys().copied())
            };
            self.compare(text, use_site, signature);
        }
    }

    fn event(&mut self, name: &'a Name, site: (usize, Span), rules: impl Iterator<Item = &'a str>) -> (usize, Span) {
        if let Some(&known) = self.events.get(name.text.as_str()) {
            return known;
        }
        if self.are_declared {
            let diagnostic = Diagnostic::new(name.span, format!("there is no event, macro or rule `{}`", name.text))
                .help("a file that declares events must declare all that it uses")
                .near(&name.text, self.events.keys().chain(self.macros.keys()).copied().chain(rules));
            self.diagnostics.report(diagnostic);
        } else {
            let parameter = |place| TypedName { name: Name { text: format!("arg{place}"), ..name.clone() }, ty: None };
            let parameters = (1..=site.0).map(parameter).collect();
            self.inferred.push(Event { name: name.clone(), parameters, signature: site.1, pointcut: None });
            self.events.insert(&name.text, site);
        }
        site
    }

    fn compare(&mut self, name: &str, (found, here): (usize, Span), (wanted, there): (usize, Span)) {
        if found != wanted {
            let plural = if found == 1 { "" } else { "s" };
            let message = format!("`{name}` has {found} argument{plural} here, but {wanted} elsewhere");
            self.diagnostics.report(Diagnostic::new(here, message).related(there, "as here"));
        }
    }
}
