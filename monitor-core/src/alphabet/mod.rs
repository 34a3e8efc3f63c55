//! Which events a property sees, and what they say of its variables.

mod by_event;
mod kinds;
mod letters;

pub use by_event::ByEvent;
pub use kinds::Kinds;
use language::property::{Argument, Pattern, PatternId, Property, VariableId};
use language::spec::EventId;
pub use letters::{Letter, Letters};

use crate::atom::{Atom, Atoms};
use crate::table::{EVENT_TOPICS, Key, Mask, Topics, slots};

/// An event pattern, ready to match. An event's thread counts as a last argument.
#[derive(Clone, Debug)]
pub struct Matcher {
    pub id: PatternId,
    pub event: EventId,
    /// By position, as are the two below.
    pub constants: Vec<(usize, Atom)>,
    pub variables: Vec<(usize, VariableId)>,
    /// For each quantified variable its first position, or one beyond all arguments.
    slots: Vec<usize>,
    /// The positions that have the same quantified variable.
    repeats: Vec<(usize, usize)>,
    pub mask: Mask,
}

impl Matcher {
    fn new(id: PatternId, pattern: &Pattern, property: &Property, atoms: &mut Atoms) -> Self {
        let (mut constants, mut variables) = (Vec::new(), Vec::new());
        for (position, argument) in pattern.arguments.iter().enumerate() {
            match argument {
                Argument::Any => {}
                Argument::Literal(literal) => constants.push((position, atoms.of_literal(literal))),
                Argument::Variable(variable) => variables.push((position, *variable)),
            }
        }
        variables.extend(pattern.thread.map(|thread| (pattern.arguments.len(), thread)));
        let (mut slots, mut repeats, mut mask) = (vec![usize::MAX; property.quantifiers.len()], Vec::new(), 0);
        for &(position, VariableId(slot)) in
            variables.iter().filter(|(_, variable)| variable.0 < property.quantifiers.len())
        {
            repeats.extend((mask & 1 << slot != 0).then_some((slots[slot], position)));
            slots[slot] = slots[slot].min(position);
            mask |= 1 << slot;
        }
        Self { id, event: pattern.event, constants, variables, slots, repeats, mask }
    }

    #[inline]
    pub fn has_constants_of(&self, arguments: &[Atom]) -> bool {
        self.constants.iter().all(|&(position, constant)| arguments[position] == constant)
    }

    /// Whether an event of its kind matches for some binding.
    #[inline]
    pub fn admits(&self, arguments: &[Atom]) -> bool {
        self.has_constants_of(arguments) && self.repeats.iter().all(|&(one, other)| arguments[one] == arguments[other])
    }

    /// Whether an event of its kind matches for the slice of this key.
    #[inline]
    pub fn concerns(&self, arguments: &[Atom], key: &Key) -> bool {
        self.admits(arguments) && slots(self.mask).all(|slot| key.get(slot) == Some(arguments[self.slots[slot]]))
    }

    pub fn has_conditions(&self) -> bool {
        !self.constants.is_empty() || !self.repeats.is_empty()
    }

    /// The positions of the values of the first two quantified variables, beyond all arguments where it has none.
    pub fn first_slots(&self) -> [usize; 2] {
        [0, 1].map(|slot| self.slots.get(slot).copied().unwrap_or(usize::MAX))
    }

    /// Puts that binding in a key that has no values but those of the quantified variables.
    #[inline(always)]
    pub fn bind(&self, arguments: &[Atom], key: &mut Key) {
        key.replace(self.mask, &self.slots, |position| *arguments.get(position).unwrap_or(&Atom::UNBOUND));
    }
}

/// The topic of the events that match a pattern. Patterns share one only in a very large alphabet.
#[inline]
pub fn topic(pattern: PatternId) -> Topics {
    1 << (pattern.0 % EVENT_TOPICS)
}

#[derive(Clone, Debug)]
pub struct Alphabet {
    pub matchers: Vec<Matcher>,
    by_event: ByEvent<Vec<Matcher>>,
}

impl Alphabet {
    pub fn new(property: &Property, atoms: &mut Atoms) -> Self {
        let patterns = (0..).map(PatternId).zip(&property.alphabet);
        let matchers: Vec<_> = patterns.map(|(id, pattern)| Matcher::new(id, pattern, property, atoms)).collect();
        let of_event = |event| matchers.iter().filter(|matcher| matcher.event == event).cloned().collect();
        let by_event = ByEvent::new(matchers.iter().map(|matcher| matcher.event), of_event);
        Self { matchers, by_event }
    }

    #[inline]
    pub fn of_event(&self, event: EventId) -> &[Matcher] {
        self.by_event.get(event)
    }

    /// A table with an item for each of its events, and for `startup` and `shutdown`.
    pub fn table<T: Default>(&self, item: impl FnMut(EventId) -> T) -> ByEvent<T> {
        self.by_event.alike(item)
    }

    /// An event comes once for each of its patterns.
    pub fn events(&self) -> impl Iterator<Item = EventId> + Clone {
        self.matchers.iter().map(|matcher| matcher.event)
    }

    /// Whether each event concerns just one binding.
    pub fn gives_one_binding(&self, total: Mask) -> bool {
        self.by_event
            .items()
            .iter()
            .all(|matchers| matchers.iter().all(|own| own.mask == total && own.slots == matchers[0].slots))
    }

    /// The slots that a letter's events give values to.
    pub fn mask_of(&self, patterns: &[PatternId]) -> Mask {
        patterns.iter().fold(0, |mask, pattern| mask | self.matchers[pattern.0].mask)
    }
}
