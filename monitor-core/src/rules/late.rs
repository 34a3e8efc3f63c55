//! Rules for a process whose past is unknown. They keep only the facts that are there after every past.
//!
//! No fact is then known to be absent, so a rule that asks for that never surely fires. And any rule may have fired
//! on facts of the past, so what it could have removed is removed.

use language::formula::Term;
use language::property::Property;
use language::rules::{FactPattern, Rule, Rules};

pub fn weakened(Rules { facts, rules }: &Rules, property: &Property) -> Rules {
    let sure = rules.iter().filter(|rule| rule.absent.is_empty()).cloned();
    let removers = rules.iter().filter(|rule| !rule.removes.is_empty() && rule.present.len() + rule.absent.len() > 0);
    Rules { facts: facts.clone(), rules: sure.chain(removers.map(|rule| removal(rule, property))).collect() }
}

/// Removes all that a rule could, by what its event alone says.
fn removal(rule: &Rule, property: &Property) -> Rule {
    let given = property.alphabet[rule.pattern.0].variables().chain(rule.time);
    let open = !given.fold(0_u64, |given, variable| given | 1 << variable.0);
    // One that computes could lack a value, which is a failure only if the rule does fire.
    let is_known = |term: &Term| term.reads() & open == 0 && matches!(term, Term::Variable(_) | Term::Literal(_));
    let widened = |removed: &FactPattern| FactPattern {
        arguments: removed.arguments.iter().map(|argument| argument.clone().filter(is_known)).collect(),
        ..*removed
    };
    Rule {
        present: Vec::new(),
        absent: Vec::new(),
        conditions: rule.conditions.iter().filter(|condition| condition.reads() & open == 0).cloned().collect(),
        removes: rule.removes.iter().map(widened).collect(),
        adds: Vec::new(),
        emits: Vec::new(),
        is_error: false,
        ..rule.clone()
    }
}

/// Whether anything can still fail, or be emitted.
pub fn can_fail_late(Rules { facts, rules }: &Rules) -> bool {
    let mut is_known = vec![false; facts.len()];
    loop {
        let can_fire = |rule: &&Rule| rule.absent.is_empty() && rule.present.iter().all(|it| is_known[it.fact]);
        let firing = Vec::from_iter(rules.iter().filter(can_fire));
        let mut added = firing.iter().flat_map(|rule| &rule.adds).map(|added| added.fact);
        let Some(new) = added.find(|&fact| !is_known[fact]) else {
            return firing.iter().any(|rule| rule.is_error || !rule.emits.is_empty())
                || facts.iter().zip(is_known).any(|(fact, is_known)| fact.is_pending && is_known);
        };
        is_known[new] = true;
    }
}
