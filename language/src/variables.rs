//! Sets of a property's variables, with one bit for each.

use crate::formula::{Formula, Regex, Term};
use crate::property::{Pattern, PatternId, VariableId};

/// The set of some variables.
pub fn bits(variables: impl IntoIterator<Item = VariableId>) -> u64 {
    variables.into_iter().fold(0, |bits, variable| bits | 1 << variable.0)
}

/// Those that a formula has and does not bind.
pub fn free_variables(formula: &Formula, alphabet: &[Pattern]) -> u64 {
    let inner = formula.operands().into_iter().fold(0, |all, operand| all | free_variables(operand, alphabet));
    let of_pattern = |pattern: PatternId| bits(alphabet[pattern.0].variables());
    match formula {
        &Formula::Event(pattern) => of_pattern(pattern),
        Formula::AfterMatch(regex, _) => inner | in_regex(regex, &of_pattern),
        &(Formula::Forall(variable, _) | Formula::Exists(variable, _)) => inner & !bits([variable]),
        Formula::Compare(_, left, right) => {
            (inner | bits(left.variables()) | bits(right.variables())) & !(counted(left) | counted(right))
        }
        Formula::Recursive(_, _, arguments) => bits(arguments.iter().flat_map(Term::variables)),
        _ => inner,
    }
}

fn in_regex(regex: &Regex, of_pattern: &impl Fn(PatternId) -> u64) -> u64 {
    match regex {
        &Regex::Event(pattern) => of_pattern(pattern),
        Regex::Any => 0,
        Regex::Sequence(parts) | Regex::Either(parts) | Regex::Both(parts) => {
            parts.iter().fold(0, |all, part| all | in_regex(part, of_pattern))
        }
        Regex::Complement(inner) | Regex::Repeat(inner, ..) | Regex::Prefixes(inner) => in_regex(inner, of_pattern),
    }
}

/// The variables that the `count`s of a term bind.
fn counted(term: &Term) -> u64 {
    match term {
        &Term::Count(variable, _) => bits([variable]),
        Term::Arithmetic(_, left, right) => counted(left) | counted(right),
        Term::Call(_, arguments) => arguments.iter().fold(0, |all, argument| all | counted(argument)),
        Term::Literal(_) | Term::Variable(_) | Term::Truth(_) => 0,
    }
}
