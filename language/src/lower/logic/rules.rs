//! Rules. A name has one type in a property, but each rule gives it a value of its own.

use super::fact::test_of_fact;
use super::scope::{Meaning, Scope};
use super::{Expander, Lowered, every};
use crate::diagnostic::Diagnostic;
use crate::formula::Term;
use crate::property::{Role, VariableId};
use crate::resolve;
use crate::rules::{Rule, Rules};
use crate::syntax::{self, Application, Binary, Expression, Verb};
use crate::variables::bits;

/// What the parts of a rule are lowered against.
struct Setting<'a> {
    facts: &'a [syntax::Fact],
    quantified: usize,
    /// The variables that have a value so far.
    bound: u64,
}

impl<'a> Expander<'_, 'a> {
    pub(super) fn rules(&mut self, written: &'a syntax::Rules, clauses: &syntax::Clauses) -> Lowered<Rules> {
        if let Some(assumption) = &clauses.assumption {
            return self.fail(Diagnostic::new(assumption.span, "rules are not anticipated, so they assume nothing"));
        }
        if let Some((name, _)) = clauses.lets.first() {
            let diagnostic = Diagnostic::new(name.span, "rules have no `let`");
            return self
                .fail(diagnostic.help("keep a count in a fact, or emit an event for another property to aggregate"));
        }
        resolve::distinct(written.facts.iter().map(|fact| &fact.name), self.lowerer.diagnostics);
        let (facts, quantified) = (&written.facts[..], clauses.quantifiers.len());
        let rules = every(written.rules.iter().map(|rule| self.rule(rule, Setting { facts, quantified, bound: 0 })));
        let facts = every(facts.iter().map(|fact| self.fact(fact, quantified)));
        let rules = Rules { facts: facts?, rules: rules? };
        self.pass_types(&rules);
        Ok(rules)
    }

    fn rule(&mut self, written: &'a syntax::Rule, mut setting: Setting<'a>) -> Lowered<Rule> {
        const HELP: &str = "a rule gets its values from its event and from the facts that it finds; `_` is any value";
        let Setting { facts, quantified, .. } = setting;
        let pattern = self.binding_pattern(&written.pattern)?;
        setting.bound = bits(self.draft.alphabet[pattern.0].variables());
        let mut rule = Rule {
            pattern,
            time: None,
            present: Vec::new(),
            absent: Vec::new(),
            conditions: Vec::new(),
            removes: Vec::new(),
            adds: Vec::new(),
            emits: Vec::new(),
            is_error: written.is_error,
            message: None,
            origin: self.lowerer.sources.origin(written.span),
        };
        self.draft.reads.clear();
        let parts = written.guard.iter().flat_map(conjuncts).map(|part| (part, test_of_fact(part, facts)));
        let (joined, others): (Vec<_>, Vec<_>) = parts.partition(|(_, test)| matches!(test, Some((true, ..))));
        for (_, name, arguments) in joined.into_iter().filter_map(|(_, test)| test) {
            self.declare_names(arguments)?;
            let found = self.fact_pattern(name, arguments, facts, quantified)?;
            self.note_time(&mut rule, &mut setting);
            let whole = found.arguments.iter().flatten().filter(|term| matches!(term, Term::Variable(_)));
            let computed = found.arguments.iter().flatten().filter(|term| !matches!(term, Term::Variable(_)));
            let needed = computed.fold(0, |needed, term| needed | term.reads());
            self.draft.reads.retain(|read| needed & bits([read.variable]) != 0);
            self.require_bound(setting.bound, "an argument computes with what the event and earlier facts have bound")?;
            setting.bound |= bits(whole.flat_map(Term::variables));
            rule.present.push(found);
        }
        for (part, test) in others {
            match test {
                Some((_, name, arguments)) => rule.absent.push(self.fact_pattern(name, arguments, facts, quantified)?),
                None => {
                    self.refuse_inner_fact(part, facts)?;
                    rule.conditions.push(self.formula(part, &Scope::default())?);
                }
            }
        }
        for (verb, action @ Application { name, arguments }) in &written.actions {
            match verb {
                Verb::Emit => rule.emits.push(self.emit(action)?),
                Verb::Remove => rule.removes.push(self.fact_pattern(name, arguments, facts, quantified)?),
                Verb::Add => {
                    let added = self.fact_pattern(name, arguments, facts, quantified)?;
                    if added.arguments.contains(&None) {
                        return self.fail(Diagnostic::new(name.span, "`add` needs a value for every parameter"));
                    }
                    rule.adds.push(added);
                }
            }
        }
        rule.message = written.message.as_ref().map(|text| self.message(text, &Scope::default())).transpose()?;
        self.note_time(&mut rule, &mut setting);
        self.require_bound(setting.bound, HELP)?;
        self.require_slice(&mut rule, &setting).map(|()| rule)
    }

    /// `time` is the event's, unless the event's pattern has a variable of that name.
    fn note_time(&mut self, rule: &mut Rule, setting: &mut Setting<'a>) {
        let is_meant = |&id: &VariableId| id.0 >= setting.quantified && setting.bound & bits([id]) == 0;
        let is_read = |id: &VariableId| self.draft.reads.iter().any(|read| read.variable == *id);
        rule.time = rule.time.or(self.draft.variables.named("time").filter(is_meant).filter(is_read));
        setting.bound |= bits(rule.time);
    }

    /// A rule whose event and facts leave a quantified variable open is about endless slices, and can only remove.
    fn require_slice(&mut self, rule: &mut Rule, setting: &Setting<'a>) -> Lowered<()> {
        for open in (0..setting.quantified).filter(|slot| setting.bound >> slot & 1 == 0) {
            if rule.is_error || !(rule.adds.is_empty() && rule.emits.is_empty() && rule.absent.is_empty()) {
                let name = &self.facts(VariableId(open)).variable.name;
                let message = format!("this rule would fire for every `{name}`, seen or not");
                let help = format!("give its event pattern `{name}`, or have its guard find a fact");
                return self.fail(Diagnostic::new(rule.origin.span, message).help(help));
            }
            rule.removes.iter_mut().for_each(|removed| removed.arguments[open] = None);
        }
        Ok(())
    }

    /// Makes a variable of each argument that is a new name. One in capitals may be a misspelt constant.
    pub(super) fn declare_names(&mut self, arguments: &'a [Expression]) -> Lowered<()> {
        for argument in arguments.iter().filter(|argument| matches!(argument.term, syntax::Term::Name(_))) {
            if let Meaning::Unknown(name) = self.resolve(argument, &Scope::default())?.meaning
                && !name.text.starts_with('_')
            {
                self.unread(name, Scope::default().place(name.span))?;
                self.declare(name, Role::Free)?;
            }
        }
        Ok(())
    }
}

/// The operands of an outermost `and`.
pub(super) fn conjuncts(written: &Expression) -> Vec<&Expression> {
    match &written.term {
        syntax::Term::Chain(Binary::And, operands) => operands.iter().flat_map(conjuncts).collect(),
        _ => vec![written],
    }
}
