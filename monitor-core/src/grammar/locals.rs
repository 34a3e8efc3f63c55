//! The values of local variables.

use language::property::VariableId;
use smallvec::SmallVec;

use crate::atom::Atom;

/// One bit for each variable.
pub type Variables = u64;

/// Those that are bound, in the order of their variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Locals(SmallVec<[(VariableId, Atom); 1]>);

impl Locals {
    pub fn all(&self) -> &[(VariableId, Atom)] {
        &self.0
    }

    #[inline]
    pub fn get(&self, variable: VariableId) -> Option<Atom> {
        self.0.iter().find(|(own, _)| *own == variable).map(|&(_, value)| value)
    }

    /// Gives a variable a value unless it has one, and returns whether it now has this one.
    #[inline]
    pub fn bind(&mut self, variable: VariableId, value: Atom) -> bool {
        match self.0.binary_search_by_key(&variable, |&(own, _)| own) {
            Ok(place) => return self.0[place].1 == value,
            Err(place) => self.0.insert(place, (variable, value)),
        }
        true
    }

    #[inline]
    pub fn only(&self, kept: Variables) -> Self {
        let mut only = Self::default();
        self.0.iter().filter(|(variable, _)| kept >> variable.0 & 1 == 1).for_each(|&pair| only.0.push(pair));
        only
    }
}
