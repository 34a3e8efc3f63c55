//! What is remembered of each process, for as long as no blind spot makes it worthless.

use indexmap::IndexMap;

use crate::BlindSpot;
use crate::listener::Process;

#[derive(Clone, Copy, Default, PartialEq)]
enum Sight {
    #[default]
    Whole,
    Late,
    Lost,
}

#[derive(Default)]
pub struct Processes<T>(IndexMap<Process, (Sight, T), foldhash::fast::RandomState>);

impl<T: Default> Processes<T> {
    /// With whether all of its past is known. `None` if events may be missing anywhere.
    #[inline]
    pub fn get(&mut self, process: Process) -> Option<(&mut T, bool)> {
        let last = self.0.len().checked_sub(1).filter(|_| self.0.last().is_some_and(|(own, _)| *own == process));
        let (sight, memory) = match last {
            Some(index) => &mut self.0[index],
            None => self.0.entry(process).or_default(),
        };
        (*sight != Sight::Lost).then_some((memory, *sight == Sight::Whole))
    }

    pub fn allow_for(&mut self, spot: &BlindSpot) {
        let (process, sight) = match *spot {
            BlindSpot::UnknownPast { process } => (process, Sight::Late),
            BlindSpot::Gap { process } => (process, Sight::Lost),
            _ => return,
        };
        let own = self.0.entry(process).or_default();
        *own = (if own.0 == Sight::Lost { Sight::Lost } else { sight }, T::default());
    }

    pub fn remove(&mut self, process: Process) -> Option<T> {
        self.0.swap_remove(&process).map(|(_, memory)| memory)
    }

    pub fn take_all(&mut self) -> Vec<T> {
        self.0.drain(..).map(|(_, (_, memory))| memory).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.values().map(|(_, memory)| memory)
    }
}
