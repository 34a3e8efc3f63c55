//! Joins the `lock order` declarations, and refuses those that contradict each other.

use std::collections::HashMap;

use super::Lowerer;
use crate::diagnostic::Diagnostic;
use crate::hierarchy::{ClassPattern, Hierarchy, Level};
use crate::source::Span;

type Declaration = Vec<(ClassPattern, Span)>;

impl Lowerer<'_> {
    pub(super) fn hierarchy<'d>(&mut self, declarations: impl Iterator<Item = &'d Declaration> + Clone) -> Hierarchy {
        let (mut levels, mut numbers) = (Vec::new(), HashMap::new());
        for (pattern, span) in declarations.clone().flatten() {
            numbers.entry(pattern).or_insert_with(|| {
                levels.push(Level { pattern: pattern.clone(), origin: self.sources.origin(*span), later: Vec::new() });
                levels.len() - 1
            });
        }
        for declaration in declarations {
            // A name that is written elsewhere is one of a glob's classes too, which links the two declarations.
            let named = |pattern: &ClassPattern| {
                let is_covered = |other: &&ClassPattern| {
                    !other.is_glob && pattern.matches(&other.text) && declaration.iter().all(|(own, _)| own != *other)
                };
                let others = pattern.is_glob.then(|| numbers.keys().copied().filter(is_covered));
                let mut covered = Vec::from_iter(others.into_iter().flatten().map(|other| numbers[other]));
                covered.sort_unstable();
                [vec![numbers[pattern]], covered].concat()
            };
            for [(first, start), (second, end)] in declaration.array_windows() {
                let (origin, later) = (self.sources.origin(start.to(*end)), named(second));
                for earlier in named(first) {
                    let others = later.iter().filter(|&&later| later != earlier || first == second);
                    levels[earlier].later.extend(others.map(|&later| (later, origin.clone())));
                }
            }
        }
        let hierarchy = Hierarchy { levels };
        if let Some(first) = hierarchy.levels.first().filter(|_| self.lock_names.is_empty()) {
            let diagnostic = Diagnostic::new(first.origin.span, "`lock order` has no locks to watch");
            self.diagnostics.report(diagnostic.help("add `import locks`, or a `lock` block"));
        }
        contradiction(&hierarchy).map(|diagnostic| self.diagnostics.report(diagnostic));
        hierarchy
    }
}

fn contradiction(hierarchy: &Hierarchy) -> Option<Diagnostic> {
    let levels = &hierarchy.levels;
    let mut earlier = vec![0_usize; levels.len()];
    levels.iter().flat_map(|level| &level.later).for_each(|&(later, _)| earlier[later] += 1);
    let mut free = Vec::from_iter((0..levels.len()).filter(|&level| earlier[level] == 0));
    while let Some(level) = free.pop() {
        for &(later, _) in &levels[level].later {
            earlier[later] -= 1;
            free.extend((earlier[later] == 0).then_some(later));
        }
    }
    // What is left is on a cycle, or comes after one.
    let mut left = (0..levels.len()).filter(|&level| earlier[level] > 0);
    let cycle = left.find_map(|level| hierarchy.chain(&[level], &[level]))?;
    let mut spans = Vec::from_iter(cycle.origins.iter().map(|origin| origin.span));
    spans.sort_unstable();
    let diagnostic =
        Diagnostic::new(spans.pop(), format!("the lock order contradicts itself: {}", hierarchy.spell(&cycle)));
    Some(
        spans
            .into_iter()
            .fold(diagnostic, |diagnostic, span| diagnostic.related(span, "the other way is declared here")),
    )
}
