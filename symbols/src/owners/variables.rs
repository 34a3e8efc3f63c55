//! Where the variables of a function are, with those of all that was inlined into it.

use std::ops::Range;

use super::path::{FRAME, Path};
use crate::entries::{DEEPEST, Entry, EntryId};
use crate::locations::LocationLists;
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
    let places: Vec<_> = match variable.data.attr(gimli::DW_AT_location)?.exprloc_value() {
        Some(fixed) => scope.iter().map(|code| (code.start, code.end, fixed.clone())).collect(),
        None => lists.entries(variable)?.collect(),
    };
    let ty = variable.declared_type()?.id();
    variables.extend(places.into_iter().filter_map(|(start, end, expression)| {
        let found = context.evaluate(expression, 8)?;
        let (Found::Value(whereabouts) | Found::InMemoryAt(whereabouts)) = &found;
        // An empty range holds between two instructions.
        let code = start..end.max(start.saturating_add(1));
        Some(Variable { code, path: Path::of(whereabouts)?, is_in_memory: matches!(found, Found::InMemoryAt(_)), ty })
    }));
    Some(())
}
