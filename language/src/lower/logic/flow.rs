//! Whether variables have values where they are read: by the paths of a machine, or by the patterns of a formula.

use std::ptr;

use super::variables::Read;
use super::{Draft, Expander};
use crate::diagnostic::Diagnostic;
use crate::formula::Formula;
use crate::guarding;
use crate::property::{Machine, Pattern, Role, Target, Transition, VariableId};
use crate::variables::bits;

/// What one state reads.
pub(super) struct Reads {
    pub message: Vec<Read>,
    pub transitions: Vec<Vec<Read>>,
}

/// The variables that are bound at a point, one bit each.
#[derive(Clone, Copy, Default, PartialEq)]
struct Bound {
    on_some_path: u64,
    on_every_path: u64,
}

impl Bound {
    fn after(self, transition: &Transition, alphabet: &[Pattern]) -> Self {
        let more = bits(alphabet[transition.pattern.0].variables());
        Self { on_some_path: self.on_some_path | more, on_every_path: self.on_every_path | more }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            on_some_path: self.on_some_path | other.on_some_path,
            on_every_path: self.on_every_path & other.on_every_path,
        }
    }
}

/// For each state, unless no path leads to it.
fn bound_in_states(machine: &Machine, alphabet: &[Pattern]) -> Vec<Option<Bound>> {
    let mut bound = vec![None; machine.states.len()];
    bound[0] = Some(Bound::default());
    let mut changed = vec![(0, Bound::default())];
    while let Some((state, before)) = changed.pop() {
        for transition in &machine.states[state].transitions {
            let Target::State(target) = transition.target else { continue };
            let after = before.after(transition, alphabet);
            let merged = bound[target.0].map_or(after, |known: Bound| known.merge(after));
            if bound[target.0].replace(merged) != Some(merged) {
                changed.push((target.0, merged));
            }
        }
    }
    bound
}

impl Expander<'_, '_> {
    pub(super) fn check_reads(&mut self, machine: &Machine, reads: &[Reads]) {
        let bound = bound_in_states(machine, &self.draft.alphabet);
        for ((state, reads), bound) in machine.states.iter().zip(reads).zip(bound) {
            let Some(bound) = bound else { continue };
            reads.message.iter().for_each(|read| self.check_read(read, bound));
            for (transition, reads) in state.transitions.iter().zip(&reads.transitions) {
                let bound = bound.after(transition, &self.draft.alphabet);
                reads.iter().for_each(|read| self.check_read(read, bound));
                self.check_emits(transition, bound);
            }
        }
    }

    fn check_emits(&mut self, transition: &Transition, bound: Bound) {
        let is_open = |id: usize, role: &Role| *role == Role::Quantified && bound.on_every_path >> id & 1 == 0;
        let open = self.draft.variables.declared().enumerate().find(|(id, it)| is_open(*id, &it.role));
        if let Some((_, variable)) = open.filter(|_| !transition.emits.is_empty()) {
            let message = format!("this would emit for every `{}`, since not every path has bound it", variable.name);
            self.report(Diagnostic::new(transition.origin.span, message));
        }
    }

    fn check_read(&mut self, read: &Read, bound: Bound) {
        let (bit, variable) = (bits([read.variable]), &self.facts(read.variable).variable);
        let name = &variable.name;
        let diagnostic = match variable.role {
            Role::Free if bound.on_some_path & bit == 0 => read
                .place
                .error(format!("`{name}` is read before any transition has bound it"))
                .help("a free variable gets its value from the pattern of a transition that is taken"),
            Role::Quantified if read.is_computed && bound.on_every_path & bit == 0 => read
                .place
                .error(format!("`{name}` is ordered or computed with, but not every path to here has bound it"))
                .help(format!("until a pattern with `{name}` has matched, it can only be compared with `==` and `!=`")),
            _ => return,
        };
        self.report(diagnostic);
    }

    /// For the first formula of a property to be lowered.
    pub(super) fn check_guarding(&mut self, formula: &Formula) {
        let Draft { recursions, instances, alphabet, comparisons, variables, .. } = &self.draft;
        let is_sliced_by = |variable: VariableId| variables[variable].role == Role::Quantified;
        let faults = guarding::faults(formula, recursions, alphabet, self.cycles_of_uses(), is_sliced_by);
        let bodies = recursions.iter().zip(instances).map(|(recursion, it)| (&recursion.body, &it.comparisons));
        for ((body, places), faults) in bodies.chain([(formula, comparisons)]).zip(faults) {
            let mut comparisons = Vec::new();
            collect_comparisons(body, &mut comparisons);
            for (variable, culprit) in faults.into_iter().filter(|&(id, _)| variables[id].role != Role::Let) {
                let index = comparisons.iter().position(|&other| ptr::eq(other, culprit));
                let (place, name) = (places[index.expect("it is one of them")], &variables[variable].name);
                let (deed, part) = match culprit {
                    Formula::Recursive(..) => ("must have finitely many values for this recursion", "use"),
                    _ => ("is ordered or computed with", "comparison"),
                };
                let diagnostic = place
                    .error(format!("`{name}` {deed}, but no present or past event gives it a value here"))
                    .help(format!(
                        "guard the {part} with a pattern, as in `event({name}) implies …` or `once event({name}) and …`"
                    ));
                self.lowerer.diagnostics.report(diagnostic);
            }
        }
    }
}

/// In the order in which they were lowered.
fn collect_comparisons<'f>(formula: &'f Formula, comparisons: &mut Vec<&'f Formula>) {
    formula.operands().into_iter().for_each(|operand| collect_comparisons(operand, comparisons));
    if let Formula::Compare(..) | Formula::Recursive(..) = formula {
        comparisons.push(formula);
    }
}
