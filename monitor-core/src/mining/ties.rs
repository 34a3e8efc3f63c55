//! Orders between two objects: a child, and the parent that the event which begins it names too.

use indexmap::IndexMap;

use super::draft::{Draft, Pattern, State, Subject, Target};
use super::kind::{Mention, Role};
use super::lives::{Object, Objects};
use super::orders::{Set, bit};
use super::support::{Support, is_beyond_chance};
use crate::atom::Atom;

/// The kind and symbol of the child, and of the parent.
type Birth = [(usize, usize); 2];

pub struct Tie {
    birth: usize,
    pub parent: Atom,
    parent_born: u64,
}

/// What was seen of the children of one sort of birth.
#[derive(Default)]
struct Family {
    support: Support,
    /// How many parents of such children ended, and how many children were there after that.
    parents_ended: u64,
    orphans: u64,
    /// By symbol of the child: those of the parent that have come between the birth and it, and whether its end has.
    came_after: Vec<Option<(Set, bool)>>,
    /// By symbol of the parent, in how many children's lives it came.
    met: Vec<u64>,
}

#[derive(Default)]
pub struct Ties(IndexMap<Birth, Family, foldhash::fast::RandomState>);

impl Ties {
    pub fn begin(&mut self, child: &Mention, parent: &Mention, objects: &mut Objects, trace: u64) {
        let Some(object) = objects[parent.kind].get_mut(&parent.value) else { return };
        let entry = self.0.entry([child, parent].map(|mention| (mention.kind, mention.symbol)));
        let tie = Tie { birth: entry.index(), parent: parent.value, parent_born: object.born };
        entry.or_default().support.add(true, trace);
        if !object.parent_in.contains(&(tie.birth as u32)) {
            object.parent_in.push(tie.birth as u32);
        }
        if let Some(object) = objects[child.kind].get_mut(&child.value) {
            object.ties.push(tie);
        }
    }

    /// The symbols that the parent has had since the child began; `None` if it has ended.
    fn since<'o>(
        &self,
        child: &Object,
        tie: &Tie,
        objects: &'o Objects,
    ) -> Option<impl Iterator<Item = usize> + use<'o>> {
        let (&[_, (kind, _)], _) = self.0.get_index(tie.birth)?;
        let (parent, born) = (objects[kind].get(&tie.parent).filter(|it| it.born == tie.parent_born)?, child.born);
        Some(parent.history.iter().filter(move |&&(_, time)| time > born).map(|&(symbol, _)| symbol))
    }

    pub fn step(&mut self, child: &Object, symbol: usize, objects: &Objects, trace: u64) {
        for tie in &child.ties {
            let since = self.since(child, tie, objects).map(|since| since.fold(0, |set, symbol| set | bit(symbol)));
            let family = &mut self.0[tie.birth];
            family.support.add(false, trace);
            family.came_after.resize(family.came_after.len().max(symbol + 1), None);
            let (symbols, end) = family.came_after[symbol].get_or_insert_default();
            *symbols |= since.unwrap_or(0);
            *end |= since.is_none();
        }
    }

    pub fn end(&mut self, child: &Object, objects: &Objects) {
        for tie in &child.ties {
            let since = self.since(child, tie, objects);
            let family = &mut self.0[tie.birth];
            family.orphans += u64::from(since.is_none());
            for symbol in since.into_iter().flatten() {
                family.met.resize(family.met.len().max(symbol + 1), 0);
                family.met[symbol] += 1;
            }
        }
    }

    pub fn end_parent(&mut self, parent: &Object) {
        parent.parent_in.iter().for_each(|&birth| self.0[birth as usize].parents_ended += 1);
    }

    pub fn drafts(&self, subjects: &[Option<Subject<'_>>], least_support: u64) -> Vec<Draft> {
        let mut drafts = Vec::new();
        for (&[(child, made), (parent, named)], family) in &self.0 {
            let (Some(child), Some(parent)) = (&subjects[child], &subjects[parent]) else { continue };
            let renamed = parent.beside(child);
            let birth = renamed.add_to(child.pattern(made), named);
            drafts.extend(Pair { child, parent: &renamed, birth, family }.drafts(least_support));
        }
        drafts
    }
}

struct Pair<'a> {
    child: &'a Subject<'a>,
    parent: &'a Subject<'a>,
    birth: Pattern,
    family: &'a Family,
}

impl Pair<'_> {
    fn drafts(&self, least: u64) -> Vec<Draft> {
        let (Self { child, parent, family, .. }, mut drafts) = (self, Vec::new());
        let is_enough = |times: u64| times >= least && is_beyond_chance(0.5, times, parent.kind.symbols.len());
        if family.orphans == 0 && family.parents_ended >= least {
            let (whole, part) = (parent.shown(), child.shown());
            let error =
                |end: &Pattern| Target::Error(format!("{} of {whole} comes while its {part} is live", end.shown()));
            drafts.push(Draft {
                name: format!("{}_within_{}", child.variable, parent.variable),
                meaning: format!("Each {} ends before its {} does.", child.variable, parent.variable),
                ..self.machine(vec![("tied", parent.each(Role::Ends, error))])
            });
        } else if is_enough(family.orphans) {
            drafts.extend(self.spoiled_by(parent.kind.with_role(Role::Ends).collect(), |(_, end)| end));
        }
        for symbol in parent.kind.with_role(Role::Uses).filter(|&it| parent.kind.symbols[it].event != self.birth.event)
        {
            if bit(symbol) != 0 && family.met.get(symbol).is_some_and(|&times| is_enough(times)) {
                drafts.extend(self.spoiled_by(vec![symbol], |(symbols, _)| symbols & bit(symbol) != 0));
            }
        }
        drafts
    }

    /// After one of these symbols of the parent, the child has none of the uses that never `came_after` them.
    fn spoiled_by(&self, symbols: Vec<usize>, came_after: impl Fn((Set, bool)) -> bool) -> Option<Draft> {
        let Self { child, parent, family, .. } = self;
        let is_barred =
            |&symbol: &usize| family.came_after.get(symbol).copied().flatten().is_some_and(|it| !came_after(it));
        let barred = Vec::from_iter(child.kind.with_role(Role::Uses).filter(is_barred));
        let (cause, uses) = (parent.either(symbols.clone()), child.either(barred.clone()));
        let error = |pattern: Pattern| {
            let message =
                format!("{} of {} comes after {cause} of its {}", pattern.shown(), child.shown(), parent.shown());
            (pattern, Target::Error(message))
        };
        let spoiling = symbols.iter().map(|&symbol| (parent.pattern(symbol), Target::State("spoiled"))).collect();
        let errors = barred.iter().map(|&symbol| error(child.pattern(symbol))).collect();
        let word = parent.pattern(*symbols.first()?).word();
        (!barred.is_empty()).then(|| Draft {
            name: format!("{}_after_{word}", child.variable),
            meaning: format!("No {} has {uses} after {cause} of its {}.", child.variable, parent.variable),
            ..self.machine(vec![("tied", spoiling), ("spoiled", errors)])
        })
    }

    /// A machine that has these states from the birth until the child ends.
    fn machine(&self, states: Vec<(&'static str, Vec<(Pattern, Target)>)>) -> Draft {
        let birth = (self.birth.clone(), Target::State("tied"));
        let state = |(name, own): (_, Vec<_>)| {
            let leaving = [Role::Begins, Role::Ends].map(|role| self.child.each(role, |_| Target::State("apart")));
            State { name, pending: None, transitions: [vec![birth.clone()], leaving.concat(), own].concat() }
        };
        let apart = State { name: "apart", pending: None, transitions: vec![birth.clone()] };
        Draft {
            support: self.family.support.shown(["pair", "pairs"]),
            variables: vec![self.parent.variable.clone(), self.child.variable.clone()],
            states: [apart].into_iter().chain(states.into_iter().map(state)).collect(),
            ..Draft::default()
        }
    }
}
