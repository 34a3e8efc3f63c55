//! Turns what a process has nested into a run of a saved graph.

use super::Class;
use super::classed::Classed;
use super::inversions::Inversions;
use crate::graph::{Hold, Merged, Nesting, Run, Site, Verdict};
use crate::report::Resolver;

pub fn add_run(graph: &mut Merged, program: &str, process: &Inversions, resolver: &mut Resolver) {
    let nestings = process.nestings.iter().map(|nesting| add_nesting(graph, nesting, resolver)).collect();
    let cycles = process.cycles.iter().map(|(classes, reason)| Verdict {
        classes: classes.iter().map(|class| graph.classes.insert_full(class.clone()).0).collect(),
        reason: reason.map(String::from),
    });
    let run =
        Run { file: None, program: program.into(), nestings, cycles: cycles.collect(), partial: process.has_dropped };
    if !run.nestings.is_empty() || !run.cycles.is_empty() {
        graph.runs.insert(run.tidy());
    }
}

fn add_nesting(graph: &mut Merged, Classed { raw, layout, held, wanted }: &Classed, resolver: &mut Resolver) -> usize {
    let mut hold = |class: Option<&Class>, stack: &[u64], shared| Hold {
        class: class.filter(|class| !class.is_vague()).map(|class| graph.classes.insert_full(class.name.clone()).0),
        site: graph.sites.insert_full(Site::of(&resolver.frames(layout, stack))).0,
        shared,
    };
    let held = held.iter().map(|(it, class)| hold(class.as_deref(), &[it.site], it.shared)).collect();
    let wanted = hold(Some(wanted), &raw.stack, raw.wanted.shared);
    graph.nestings.insert_full(Nesting { held, wanted }).0
}
