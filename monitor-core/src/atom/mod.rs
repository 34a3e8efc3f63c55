//! Values in one machine word, so that they are cheap to copy, compare and hash.
//!
//! Up to eight ASCII characters are the word itself, and so is a number of up to 61 bits. Other values are interned.

mod interner;

pub use interner::Atoms;

use language::property::VariableId;

const PAYLOAD_BITS: u32 = 61;
const PAYLOAD: u64 = (1 << PAYLOAD_BITS) - 1;
const INTEGER: u64 = 0b100 << PAYLOAD_BITS;
const INTERNED: u64 = 0b101 << PAYLOAD_BITS;
const SPECIAL: u64 = 0b110 << PAYLOAD_BITS;
const GENERIC: u64 = 0b111 << PAYLOAD_BITS;
/// A value. Two are the same value exactly if they are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom(u64);

/// A value that can be ordered and computed with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Atom {
    pub const NULL: Self = Self(SPECIAL);
    pub const FALSE: Self = Self(SPECIAL | 2);
    pub const TRUE: Self = Self(SPECIAL | 3);
    /// In the place of a variable that has no value.
    pub const UNBOUND: Self = Self(SPECIAL | 4);
    /// In the place of a row that is not in use.
    pub const VACANT: Self = Self(SPECIAL | 5);
    pub const LEAST: Self = Self(0);
    /// Only generic values sort from here on.
    pub const FIRST_GENERIC: Self = Self(GENERIC);

    pub fn truth(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    /// Stands for every value of a variable that has not been told apart from the others.
    pub fn generic(variable: VariableId) -> Self {
        Self(GENERIC | variable.0 as u64)
    }

    /// The variable whose generic value this is.
    pub fn generic_of(self) -> Option<VariableId> {
        (self.0 >= GENERIC).then_some(VariableId((self.0 & PAYLOAD) as usize))
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    fn small(number: i64) -> Option<Self> {
        (number << 3 >> 3 == number).then_some(Self(INTEGER | number as u64 & PAYLOAD))
    }

    #[inline]
    fn short(text: &[u8]) -> Option<Self> {
        let length = text.len();
        let word = match (text.first_chunk(), text.last_chunk()) {
            _ if length > 8 || text.last() == Some(&0) => return None,
            (Some(&low), Some(&high)) => {
                u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << (8 * (length - 4))
            }
            _ if length == 0 => 0,
            _ => [0, length / 2, length - 1].iter().fold(0, |word, &at| word | u64::from(text[at]) << (8 * at)),
        };
        (word & 0x8080_8080_8080_8080 == 0).then_some(Self(word))
    }

    fn interned_at(self) -> Option<usize> {
        (self.0 & !PAYLOAD == INTERNED).then_some(((self.0 & PAYLOAD) >> u32::BITS) as usize)
    }

    fn interned(place: u32, tail: u32) -> Self {
        Self(INTERNED | u64::from(place) << u32::BITS | u64::from(tail))
    }
}
