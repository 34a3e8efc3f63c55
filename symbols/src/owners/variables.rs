//! Where the variables of a function are, with those of all that was inlined into it.

use std::ops::Range;

use super::path::{FRAME, Path};
use crate::entries::{DEEPEST, Entry, EntryId};
use crate::locations::{LocationLists, Place};
use crate::whereabouts::{Context, Found};

/// One place of a variable.
pub struct Variable {
    /// It holds before each instruction that starts here.
    pub code: Range<u64>,
    pub path: Path,
    /// Whether `path` is its address, and not its value.
    pub is_in_memory: bool,
    pub ty: EntryId,
}

pub fn of(function: &Entry<'_>, lists: &LocationLists) -> Vec<Variable> {
    let mut context = Context { unit: function.unit, canonical_frame: Some(FRAME), frame_base: None, is_call: false };
    let base = function.data.attr(gimli::DW_AT_frame_base).and_then(|base| context.evaluate(base.exprloc_value()?, 8));
    context.frame_base = base.map(|(Found::Value(base) | Found::InMemoryAt(base))| base);

    let (mut variables, mut scopes) = (Vec::new(), vec![(function.clone(), 0)]);
    while let Some((scope, depth)) = scopes.pop() {
        let code = scope.code();
        for child in scope.children() {
            match child.tag() {
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    _ = add(&child, &code, &context, lists, &mut variables);
                }
                gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine if depth < DEEPEST => {
                    scopes.push((child, depth + 1));
                }
                _ => {}
            }
        }
    }
    variables
}

fn add(
    variable: &Entry<'_>,
    scope: &[Range<u64>],
    context: &Context<'_>,
    lists: &LocationLists,
    variables: &mut Vec<Variable>,
) -> Option<()> {
    let listed = match variable.data.attr(gimli::DW_AT_location)?.exprloc_value() {
        Some(expression) => vec![Place { code: None, expression }],
        None => lists.entries(variable)?.collect(),
    };
    let mut places = Vec::new();
    for Place { code, expression } in listed {
        match code {
            // An empty range holds between two instructions.
            Some(Range { start, end }) => places.push((start..end.max(start.saturating_add(1)), expression)),
            None => {
                let rest = uncovered(scope, places.iter().map(|(code, _)| code.clone()).collect());
                places.extend(rest.into_iter().map(|code| (code, expression.clone())));
                break;
            }
        }
    }
    variable.unit.entries.budget.spend(scope.len() + places.len())?;
    let ty = variable.declared_type()?.id();
    variables.extend(places.into_iter().filter_map(|(code, expression)| {
        let found = context.evaluate(expression, 8)?;
        let (Found::Value(whereabouts) | Found::InMemoryAt(whereabouts)) = &found;
        Some(Variable { code, path: Path::of(whereabouts)?, is_in_memory: matches!(found, Found::InMemoryAt(_)), ty })
    }));
    Some(())
}

/// The parts of `scope` that are in none of `covered`.
fn uncovered(scope: &[Range<u64>], mut covered: Vec<Range<u64>>) -> Vec<Range<u64>> {
    covered.sort_unstable_by_key(|code| code.start);
    let (mut gaps, mut reach) = (Vec::new(), 0);
    for code in covered {
        gaps.extend((reach < code.start).then_some(reach..code.start));
        reach = reach.max(code.end);
    }
    gaps.push(reach..u64::MAX);
    let mut parts = Vec::new();
    for code in scope {
        let near = gaps[gaps.partition_point(|gap| gap.end <= code.start)..].iter();
        let within = near.take_while(|gap| gap.start < code.end);
        parts.extend(within.map(|gap| gap.start.max(code.start)..gap.end.min(code.end)));
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_default_place_holds_in_the_gaps_of_its_scope() {
        let scope = [30..50, 10..20];
        assert_eq!(uncovered(&scope, Vec::new()), scope);
        assert_eq!(uncovered(&scope, vec![40..45, 5..12, 18..35, 19..21]), [35..40, 45..50, 12..18]);
        assert_eq!(uncovered(&scope, vec![0..30, 30..u64::MAX]), []);
    }
}
