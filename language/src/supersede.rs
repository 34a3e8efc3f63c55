//! Lets a user's `lock` block take the place of a bundled one, so that no lock is watched twice.

use std::collections::HashSet;

use crate::imports::Unit;
use crate::pointcut::FunctionPattern;
use crate::source::Sources;
use crate::syntax::Block;

/// Drops each bundled block that has the name of one of the user's, or takes and releases by the same functions.
/// Those with a layout give way only to their name, and pthread's not at all, since other blocks and analyses build on them.
pub fn bundled_blocks(units: &mut [Unit], sources: &Sources) {
    let (bundled, own): (Vec<_>, Vec<_>) = units.iter_mut().partition(|unit| sources[unit.source].bundled);
    let own: Vec<_> = own.iter().flat_map(|unit| &unit.syntax.locks).collect();
    for unit in bundled {
        unit.syntax.locks.retain(|block| match block.layouts.first() {
            Some(layout) => layout.text.starts_with("pthread_") || own.iter().all(|it| it.name.text != block.name.text),
            None => !own.iter().any(|it| is_same_lock(it, block)),
        });
    }
}

fn is_same_lock(own: &Block, bundled: &Block) -> bool {
    let shares = |role| {
        let known: HashSet<_> = functions(bundled, role).collect();
        functions(own, role).any(|function| match function {
            FunctionPattern::Name(name) => known.iter().any(|pattern| pattern.matches(name)),
            FunctionPattern::Glob(_) => known.contains(function),
        })
    };
    own.name.text == bundled.name.text || shares("acquire") && shares("release")
}

fn functions<'a>(block: &'a Block, role: &'a str) -> impl Iterator<Item = &'a FunctionPattern> {
    let lines = block.operations.iter().filter(move |operation| operation.role.text.contains(role));
    lines.flat_map(|operation| &operation.alternatives).map(|alternative| &alternative.target.function)
}
