//! Holds nestings to the `lock order` of a spec.

use std::path::PathBuf;

use agent::Layout;
use foldhash::{HashMap, HashSet};
use language::hierarchy::{Chain, Hierarchy, Level};

use super::classed::Classed;
use super::{Class, Said};
use crate::report::{Caveat, Finding, Resolver, Showing, against_hierarchy, fingerprint, list};

const MOST_SUGGESTED: usize = 3;

pub struct Ranking {
    hierarchy: Hierarchy,
    /// For each class that has been nested, its number.
    numbers: HashMap<String, usize>,
    /// By those numbers, the levels that each is on.
    levels: Vec<Vec<usize>>,
    /// Whether holding the one and waiting for the other is against the order.
    is_forbidden: HashMap<[usize; 2], bool>,
    reported: HashSet<u64>,
    /// By level.
    presence: Vec<Presence>,
    /// Names that a level may have been meant to have.
    names: HashSet<String>,
    searched: HashSet<PathBuf>,
}

/// The most that has been seen of a level.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    Absent,
    InProgram,
    Nested,
}

impl Ranking {
    pub fn new(hierarchy: Hierarchy) -> Self {
        let (numbers, levels, is_forbidden, reported, names, searched) = Default::default();
        let presence = vec![Presence::Absent; hierarchy.levels.len()];
        Self { hierarchy, numbers, levels, is_forbidden, reported, presence, names, searched }
    }

    pub fn judge(&mut self, nesting: &Classed, resolver: &mut Resolver, found: &mut Vec<Showing>) {
        let wanted = self.number(&nesting.wanted);
        for (hold, class) in nesting.held.iter().filter_map(|(hold, class)| Some((hold, class.as_deref()?))) {
            let held = self.number(class);
            let chain = || against(&self.hierarchy, &self.levels[held], &self.levels[wanted]);
            let is_forbidden = *self.is_forbidden.entry([held, wanted]).or_insert_with(|| chain().is_some());
            let Some(chain) = is_forbidden.then(chain).flatten() else { continue };
            let edge = nesting.edge((hold, class), resolver);
            let key = fingerprint(("hierarchy", edge.sites(), chain.levels[0], chain.levels[chain.origins.len()]));
            let finding = against_hierarchy(edge, &self.hierarchy.spell(&chain), &chain.origins);
            let finding = Finding { event_index: Some(nesting.raw.event_index), ..finding };
            found.push(Showing { key, is_first: self.reported.insert(key), finding });
        }
    }

    /// Whether such a nesting has been found to be against the order.
    pub fn has_forbidden(&self, held: &Class, wanted: &Class) -> bool {
        let pair = self.numbers.get(&held.name).zip(self.numbers.get(&wanted.name));
        pair.is_some_and(|(&held, &wanted)| self.is_forbidden.get(&[held, wanted]) == Some(&true))
    }

    /// Looks in the modules of a process for the levels that no lock has been on.
    pub fn look_through(&mut self, layout: &Layout, resolver: &mut Resolver) {
        for module in layout.modules.iter().map(|loaded| &loaded.module) {
            if self.presence.contains(&Presence::Absent) && self.searched.insert(module.path().into()) {
                let (symbolizer, reads_types, _) = resolver.classes(module);
                let names = symbolizer.lock_names(reads_types);
                let absent =
                    self.hierarchy.levels.iter().zip(&mut self.presence).filter(|it| *it.1 == Presence::Absent);
                for (_, presence) in absent.filter(|(level, _)| names.iter().any(|name| level.pattern.matches(name))) {
                    *presence = Presence::InProgram;
                }
                self.names.extend(names.into_iter().filter(|_| reads_types));
            }
        }
    }

    /// What is to be said of the levels that no lock was on.
    pub fn doubts(&self) -> Vec<Said> {
        let with =
            |wanted| self.hierarchy.levels.iter().zip(&self.presence).filter(move |it| *it.1 == wanted).map(|it| it.0);
        let mut said = Vec::from_iter(with(Presence::Absent).map(|level| Said::Caveat(self.unknown(level))));
        let untested = Vec::from_iter(with(Presence::InProgram).map(|level| &level.pattern.text));
        said.extend((!untested.is_empty()).then(|| {
            let message = format!(
                "the order of {} was not tested: no lock known to be of it was held with another",
                list(untested)
            );
            Said::Remark(Caveat { message, help: None })
        }));
        said
    }

    fn unknown(&self, Level { pattern, origin, .. }: &Level) -> Caveat {
        let written = pattern.text.to_lowercase().replace('*', "");
        let distance = |name: &str| {
            let bare = name.rsplit("::").next().unwrap_or(name);
            let is_part = bare.split(['.', '[']).any(|part| part.to_lowercase() == written);
            [language::typos(&written, name), language::typos(&written, bare), is_part.then_some(1)]
                .into_iter()
                .flatten()
                .min()
        };
        let mut near = Vec::from_iter(self.names.iter().filter_map(|name| Some((distance(name)?, name))));
        near.sort_unstable();
        let mut nested = Vec::from_iter(self.numbers.keys());
        nested.sort_unstable();
        let help = match (&near[..], &nested[..]) {
            ([], []) => "a class is a global or a `Type.field`, which needs debug information".into(),
            ([], _) => format!("the classes of the locks that were held together are {}", list(nested)),
            _ => {
                let near = near.iter().take(MOST_SUGGESTED).map(|(_, name)| format!("`{name}`"));
                format!("did you mean {}?", Vec::from_iter(near).join(" or "))
            }
        };
        Caveat { message: format!("no lock had the class `{}`, which {origin} names", pattern.text), help: Some(help) }
    }

    fn number(&mut self, class: &Class) -> usize {
        if let Some(&number) = self.numbers.get(&class.name) {
            return number;
        }
        let own =
            Vec::from_iter((0..self.presence.len()).filter(|&it| class.matches(&self.hierarchy.levels[it].pattern)));
        own.iter().for_each(|&level| self.presence[level] = Presence::Nested);
        self.names.extend(class.names().map(String::from));
        self.numbers.insert(class.name.clone(), self.levels.len());
        self.levels.push(own);
        self.levels.len() - 1
    }
}

/// What puts the wanted class first. A class may be on several levels, and no order is broken if they say both.
fn against<'a>(hierarchy: &'a Hierarchy, held: &[usize], wanted: &[usize]) -> Option<Chain<'a>> {
    let chain = (!held.is_empty()).then(|| hierarchy.chain(wanted, held))?;
    chain.filter(|_| hierarchy.chain(held, wanted).is_none())
}
