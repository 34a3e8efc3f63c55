//! Whether some infinite word meets an obligation, by Miyano and Hayashi's breakpoint construction.

use foldhash::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::obligations::Obligation;
use super::progression::{Past, Progression};
use crate::Refused;
use crate::alphabet::Letter;
use crate::refusal::Budget;

/// Literals that must all hold. A strong one cannot be put off for ever, so `owed` follows those of some earlier moment
/// until they are met, and then starts again. A word meets the first obligation if that happens infinitely often.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Position {
    past: Past,
    all: Obligation,
    owed: Obligation,
}

#[derive(Default)]
pub struct InfiniteWords {
    known: HashMap<Position, bool>,
}

impl InfiniteWords {
    pub fn can_meet(
        &mut self,
        (past, obligation): (Past, Obligation),
        progression: &mut Progression<'_>,
        letters: &[Letter],
        budget: &mut Budget,
    ) -> Result<bool, Refused> {
        for [all, owed] in progression.obligations.ways(obligation, budget)? {
            let start = Position { past, all, owed };
            if !self.known.contains_key(&start) {
                self.explore(start, progression, letters, budget)?;
            }
            if self.known[&start] {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn explore(
        &mut self,
        start: Position,
        progression: &mut Progression<'_>,
        letters: &[Letter],
        budget: &mut Budget,
    ) -> Result<(), Refused> {
        let (mut graph, mut pending) = (DiGraphMap::<Position, ()>::new(), vec![start]);
        graph.add_node(start);
        while let Some(from) = pending.pop() {
            for &letter in letters {
                for to in successors(from, letter, progression, budget)? {
                    budget.spend(8)?;
                    pending.extend((!graph.contains_node(to) && !self.known.contains_key(&to)).then_some(to));
                    graph.add_edge(from, to, ());
                }
            }
        }
        // Each component comes after those that it leads to.
        for component in kosaraju_scc(&graph) {
            let is_cycle = component.len() > 1 || graph.contains_edge(component[0], component[0]);
            let is_good = is_cycle && component.iter().any(|position| position.owed == Obligation::TRUE)
                || component
                    .iter()
                    .flat_map(|&from| graph.neighbors(from))
                    .any(|to| self.known.get(&to) == Some(&true));
            component.into_iter().for_each(|position| _ = self.known.entry(position).or_insert(is_good));
        }
        Ok(())
    }
}

fn successors(
    from: Position,
    letter: Letter,
    progression: &mut Progression<'_>,
    budget: &mut Budget,
) -> Result<Vec<Position>, Refused> {
    let reading = progression.read(from.past, letter, budget)?;
    let (all, owed) =
        (progression.advance(reading, from.all, budget)?, progression.advance(reading, from.owed, budget)?);
    let (obligations, mut successors) = (&mut progression.obligations, Vec::new());
    let ways_to_pay = obligations.ways(owed, budget)?;
    for [all, strong] in obligations.ways(all, budget)? {
        for &[payment, still_owed] in &ways_to_pay {
            let owed = if from.owed == Obligation::TRUE { strong } else { still_owed };
            successors.push(Position { past: reading.past, all: obligations.and(all, payment, budget)?, owed });
        }
    }
    Ok(successors)
}
