//! Kinds of object, and the ways in which events name them.

use std::collections::BTreeSet;

use language::spec::{EventId, Spec};
use smallvec::SmallVec;

use crate::atom::{Atom, Atoms};
use crate::body::Moment;

/// What an event is to an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    Begins,
    #[default]
    Uses,
    Ends,
    /// It names the value whether or not that is an object, and changes nothing.
    Aside,
}

/// A value that stands for no object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blank {
    Null,
    Number(i64),
}

/// An event with one object at some of its positions. `realloc(p, p)` is neither `realloc(p, _)` nor `realloc(_, p)`.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub event: EventId,
    /// A bit for each.
    pub positions: u32,
    pub role: Role,
    /// Those that it has had in place of an object.
    pub blanks: BTreeSet<Blank>,
}

#[derive(Clone, Debug)]
pub struct Kind {
    pub symbols: Vec<Symbol>,
    /// Whether its values are small numbers, as descriptors are. Then 0 is one of them.
    pub is_small: bool,
}

/// An object that an event names.
#[derive(Clone, Copy)]
pub struct Mention {
    pub kind: usize,
    pub symbol: usize,
    pub value: Atom,
}

pub struct Kinds {
    pub all: Vec<Kind>,
    /// By event and position, the kind and symbol of each parameter that has one.
    places: Vec<Vec<(usize, usize, usize)>>,
}

impl Symbol {
    pub fn new(event: EventId, positions: u32) -> Self {
        Self { event, positions, role: Role::Uses, blanks: BTreeSet::new() }
    }
}

impl Kind {
    /// The indexes of the symbols that have a role.
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = usize> + Clone {
        (0..self.symbols.len()).filter(move |&symbol| self.symbols[symbol].role == role)
    }

    fn symbol(&mut self, event: EventId, positions: u32) -> usize {
        self.symbols.iter().position(|own| (own.event, own.positions) == (event, positions)).unwrap_or_else(|| {
            self.symbols.push(Symbol::new(event, positions));
            self.symbols.len() - 1
        })
    }
}

impl Kinds {
    pub fn new(spec: &Spec, all: Vec<Kind>) -> Self {
        let mut places = vec![Vec::new(); spec.events.len()];
        for (kind, Kind { symbols, .. }) in all.iter().enumerate() {
            for (index, symbol) in symbols.iter().enumerate().filter(|(_, it)| it.positions.is_power_of_two()) {
                places[symbol.event.0].push((symbol.positions.ilog2() as usize, kind, index));
            }
        }
        Self { all, places }
    }

    pub fn mentions(&mut self, moment: &Moment<'_>, atoms: &Atoms) -> SmallVec<[Mention; 4]> {
        let mut mentions = SmallVec::<[Mention; 4]>::new();
        for &(position, kind, symbol) in &self.places[moment.event.0] {
            let (value, own) = (moment.arguments[position], &mut self.all[kind]);
            let number = atoms.integer(value).filter(|&number| number == -1 || number == 0 && !own.is_small);
            if let Some(blank) = number.map(Blank::Number).or((value == Atom::NULL).then_some(Blank::Null)) {
                own.symbols[symbol].blanks.insert(blank);
            } else if let Some(same) = mentions.iter_mut().find(|other| (other.kind, other.value) == (kind, value)) {
                same.symbol = own.symbol(moment.event, own.symbols[same.symbol].positions | 1 << position);
            } else {
                mentions.push(Mention { kind, symbol, value });
            }
        }
        mentions
    }
}
