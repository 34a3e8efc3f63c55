//! The values that do not fit a word. They are freed by a collection once nothing holds them.
//!
//! Of a text only the stem is interned, and the word keeps the last four bytes: names and addresses that count up then
//! share a few stems, which stay in the cache.

use super::{Atom, INTEGER, INTERNED, Number, PAYLOAD, PAYLOAD_BITS};
use crate::Value;
use compact_str::CompactString;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use language::value::Literal;
use std::hash::BuildHasher;
use std::hint::select_unpredictable;

/// The tail of a value that is interned whole. No text ends in these bytes.
const NO_TAIL: u32 = u32::MAX;
/// No collection is worth starting for fewer new values. Debug builds collect early, so that tests meet it.
const FEWEST_COLLECTED: usize = if cfg!(debug_assertions) { 2 } else { 4096 };

#[derive(PartialEq)]
enum Large {
    Text(CompactString),
    Integer([u8; 16]),
    Float(u64),
    Vacant,
}

impl Large {
    /// With its place in the table.
    fn bytes(&self) -> usize {
        match self {
            Self::Vacant => 0,
            Self::Text(text) if text.is_heap_allocated() => size_of::<Self>() + 40 + text.capacity(),
            _ => size_of::<Self>() + 24,
        }
    }

    fn hash(&self, hasher: &RandomState) -> u64 {
        match self {
            Self::Text(text) => hasher.hash_one(text.as_str()),
            Self::Integer(bytes) => hasher.hash_one(bytes),
            Self::Float(bits) => hasher.hash_one(bits),
            Self::Vacant => 0,
        }
    }

    fn stable_hash(&self) -> u64 {
        let of_bytes = |bytes: &[u8]| {
            let (words, rest) = bytes.as_chunks();
            let last = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
            mix(words.iter().fold(0, |hash, &word| mix(hash ^ u64::from_le_bytes(word))) ^ last)
        };
        match self {
            Self::Text(stem) => of_bytes(stem.as_bytes()),
            Self::Integer(bytes) => of_bytes(&i128::from_ne_bytes(*bytes).to_le_bytes()),
            Self::Float(bits) => mix(*bits),
            Self::Vacant => 0,
        }
    }
}

/// The last steps of SplitMix64.
#[inline]
fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// The values that do not fit a word.
#[derive(Default)]
pub struct Atoms {
    values: Vec<Large>,
    /// One for each of those, once they are kept.
    stable_hashes: Vec<u64>,
    keeps_stable_hashes: bool,
    places: HashTable<u32>,
    vacant: Vec<u32>,
    hasher: RandomState,
    /// How many values are the spec's own, and stay.
    pinned: usize,
    next_collection: usize,
}

impl Atoms {
    #[inline(always)]
    pub fn of_value(&mut self, value: Value<'_>) -> Atom {
        match value {
            Value::Text(text) => Atom::short(text.as_bytes()).unwrap_or_else(|| self.of_long_text(text)),
            Value::Signed(number) => self.of_integer(number.into()),
            Value::Unsigned(number) => self.of_integer(number.into()),
            Value::Float(number) => self.of_number(Number::Float(number)),
            Value::Bool(truth) => Atom::truth(truth),
            Value::Null => Atom::NULL,
        }
    }

    pub fn of_literal(&mut self, literal: &Literal) -> Atom {
        match *literal {
            Literal::Null => Atom::NULL,
            Literal::Bool(truth) => Atom::truth(truth),
            Literal::Integer(number) => self.of_integer(number),
            Literal::Float(number) => self.of_number(Number::Float(number)),
            Literal::Text(ref text) => self.of_value(Value::Text(text)),
        }
    }

    #[inline(always)]
    pub fn of_number(&mut self, number: Number) -> Atom {
        if let Some(whole) = number.whole() {
            return self.of_integer(whole);
        }
        self.of_fraction(number.float())
    }

    fn of_fraction(&mut self, float: f64) -> Atom {
        self.of_large(Large::Float(if float.is_nan() { f64::NAN } else { float }.to_bits()))
    }

    #[inline(always)]
    fn of_integer(&mut self, number: i128) -> Atom {
        let small = i64::try_from(number).ok().and_then(Atom::small);
        small.unwrap_or_else(|| self.of_large_integer(number))
    }

    #[cold]
    fn of_large_integer(&mut self, number: i128) -> Atom {
        self.of_large(Large::Integer(number.to_ne_bytes()))
    }

    fn of_long_text(&mut self, text: &str) -> Atom {
        let parts = text.split_at_checked(text.len().wrapping_sub(4));
        let parts = parts.and_then(|(stem, tail)| Some((stem, u32::from_le_bytes(*tail.as_bytes().first_chunk()?))));
        let (stem, tail) = parts.unwrap_or((text, NO_TAIL));
        let is_it = |known: &Large| matches!(known, Large::Text(known) if known == stem);
        let hash = self.hasher.hash_one(stem);
        Atom::interned(self.find(hash, is_it).unwrap_or_else(|| self.insert(hash, Large::Text(stem.into()))), tail)
    }

    fn of_large(&mut self, value: Large) -> Atom {
        let hash = value.hash(&self.hasher);
        Atom::interned(self.find(hash, |known| *known == value).unwrap_or_else(|| self.insert(hash, value)), NO_TAIL)
    }

    #[inline]
    fn find(&self, hash: u64, is_it: impl Fn(&Large) -> bool) -> Option<u32> {
        self.places.find(hash, |&place| is_it(&self.values[place as usize])).copied()
    }

    #[inline(never)]
    fn insert(&mut self, hash: u64, value: Large) -> u32 {
        assert!(self.places.len() < 1 << (PAYLOAD_BITS - u32::BITS), "half a billion long values are in use at once");
        let place = self.vacant.pop().unwrap_or_else(|| {
            self.values.push(Large::Vacant);
            self.values.len() as u32 - 1
        });
        if self.keeps_stable_hashes {
            self.stable_hashes.resize(self.values.len(), 0);
            self.stable_hashes[place as usize] = value.stable_hash();
        }
        self.values[place as usize] = value;
        self.places.insert_unique(hash, place, |&place| self.values[place as usize].hash(&self.hasher));
        place
    }

    #[inline(always)]
    pub fn number(&self, atom: Atom) -> Option<Number> {
        if atom.0 & !PAYLOAD == INTEGER {
            return Some(Number::Integer(((atom.0 << 3) as i64 >> 3).into()));
        }
        match self.values[atom.interned_at()?] {
            Large::Integer(bytes) => Some(Number::Integer(i128::from_ne_bytes(bytes))),
            Large::Float(bits) => Some(Number::Float(f64::from_bits(bits))),
            Large::Text(_) | Large::Vacant => None,
        }
    }

    pub fn integer(&self, atom: Atom) -> Option<i64> {
        if let Number::Integer(number) = self.number(atom)? { number.try_into().ok() } else { None }
    }

    /// `None` for what only stands in for a value.
    pub fn literal(&self, atom: Atom) -> Option<Literal> {
        Some(match (self.number(atom), atom.interned_at().map(|place| &self.values[place])) {
            (Some(Number::Integer(number)), _) => Literal::Integer(number),
            (Some(Number::Float(number)), _) => Literal::Float(number),
            (_, Some(Large::Text(stem))) => {
                Literal::Text([stem, str::from_utf8(&(atom.0 as u32).to_le_bytes()).unwrap_or_default()].concat())
            }
            _ if atom.0 < INTEGER => {
                let length = 8 - atom.0.leading_zeros() as usize / 8;
                Literal::Text(atom.0.to_le_bytes()[..length].iter().map(|&byte| char::from(byte)).collect())
            }
            _ if atom == Atom::NULL => Literal::Null,
            _ if atom == Atom::TRUE || atom == Atom::FALSE => Literal::Bool(atom == Atom::TRUE),
            _ => return None,
        })
    }

    /// Must come before [`Self::stable_hash`]. Only shards need those, so others are spared the cost.
    pub fn keep_stable_hashes(&mut self) {
        if !std::mem::replace(&mut self.keeps_stable_hashes, true) {
            self.stable_hashes = self.values.iter().map(Large::stable_hash).collect();
        }
    }

    /// It depends only on the value, so it is the same in every monitor on every machine.
    #[inline(always)]
    pub fn stable_hash(&self, atom: Atom) -> u64 {
        debug_assert!(self.keeps_stable_hashes);
        // Long and short values come in no order, so a branch would often be mispredicted.
        let is_interned = atom.0 & !PAYLOAD == INTERNED;
        let place = select_unpredictable(is_interned, (atom.0 & PAYLOAD) >> u32::BITS, 0);
        let of_stem = self.stable_hashes.get(place as usize).copied().unwrap_or(0);
        mix(select_unpredictable(is_interned, of_stem ^ u64::from(atom.0 as u32), atom.0))
    }

    /// Keeps all values so far for good.
    pub fn pin(&mut self) {
        self.pinned = self.values.len();
        self.next_collection = self.pinned + FEWEST_COLLECTED;
    }

    pub fn bytes(&self) -> usize {
        self.values.iter().map(Large::bytes).sum()
    }

    /// Those of the values that `trace` names.
    pub fn bytes_of(&self, trace: impl FnOnce(&mut dyn FnMut(Atom))) -> usize {
        let (mut is_counted, mut bytes) = (vec![false; self.values.len()], 0);
        if self.values.len() > self.pinned {
            trace(&mut |atom| {
                let new = atom.interned_at().filter(|&place| !std::mem::replace(&mut is_counted[place], true));
                bytes += new.map_or(0, |place| self.values[place].bytes());
            });
        }
        bytes
    }

    pub fn is_collection_due(&self) -> bool {
        self.places.len() >= self.next_collection
    }

    /// Frees every value that `trace` does not name.
    pub fn collect(&mut self, trace: impl FnOnce(&mut dyn FnMut(Atom))) {
        let (mut is_held, mut traced) = (vec![false; self.values.len()], 0);
        is_held[..self.pinned].fill(true);
        trace(&mut |atom| {
            traced += 1;
            atom.interned_at().into_iter().for_each(|place| is_held[place] = true);
        });
        self.places.retain(|&mut place| {
            if !is_held[place as usize] {
                self.values[place as usize] = Large::Vacant;
                self.vacant.push(place);
            }
            is_held[place as usize]
        });
        // A collection is paid for by the values that come before the next.
        let rest = if cfg!(debug_assertions) { traced / 512 } else { traced / 8 };
        self.next_collection = self.places.len() * 2 + FEWEST_COLLECTED.max(rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distinct_values_stay_distinct_and_come_back() {
        let texts = [
            "",
            "a",
            "ab",
            "abc",
            "abcd",
            "abcde",
            "abcdefgh",
            "abcdefghi",
            "a\0",
            "\0a",
            "é",
            "1",
            "éabc",
            "abcdefghé",
        ];
        let integers = [0, 1, -1, (1 << 60) - 1, 1 << 60, -(1 << 60), -(1 << 60) - 1, u64::MAX.into(), i128::MIN];
        let mut literals = vec![Literal::Null, Literal::Bool(true), Literal::Bool(false)];
        literals.extend(texts.map(|text| Literal::Text(text.into())));
        literals.extend(integers.map(Literal::Integer));
        literals.extend([0.5, 1e300, f64::INFINITY].map(Literal::Float));
        let mut atoms = Atoms::default();
        let made: Vec<_> = literals.iter().map(|literal| atoms.of_literal(literal)).collect();
        for (literal, atom) in literals.iter().zip(made) {
            assert_eq!((atoms.literal(atom).as_ref(), atoms.of_literal(literal)), (Some(literal), atom));
        }
    }

    #[test]
    fn numbers_are_equal_by_value() {
        let mut atoms = Atoms::default();
        assert_eq!(atoms.of_value(Value::Float(-0.0)), atoms.of_value(Value::Unsigned(0)));
        assert_eq!(atoms.of_value(Value::Float(2e18)), atoms.of_value(Value::Signed(2_000_000_000_000_000_000)));
    }

    #[test]
    fn a_collection_frees_only_what_nothing_holds() {
        let mut atoms = Atoms::default();
        let pinned = atoms.of_value(Value::Float(0.5));
        atoms.pin();
        let [held, _] = ["held for long", "dropped at once"].map(|text| atoms.of_value(Value::Text(text)));
        atoms.collect(|hold| hold(held));
        atoms.of_value(Value::Text("takes its place"));
        assert_eq!(atoms.values.len(), 3);
        let expected = [Literal::Float(0.5), Literal::Text("held for long".into())];
        assert_eq!([pinned, held].map(|atom| atoms.literal(atom).unwrap()), expected);
    }
}
