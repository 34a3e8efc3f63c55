//! A cache of event names. Their lengths vary at random, so hashing and comparing them as strings mispredicts.

use language::spec::EventId;

const SLOT_BITS: u32 = 10;

/// All the bytes of a short name, some of them twice, and its length.
#[derive(Clone, Copy, Default)]
pub struct Key(u64, u64, usize);

/// Each name has one slot, which it takes from any other.
pub struct Recent(Box<[(Key, Option<EventId>); 1 << SLOT_BITS]>);

impl Key {
    /// `None` if the name is empty, or too long.
    #[inline(always)]
    pub fn of(name: &str) -> Option<Self> {
        let (bytes, length) = (name.as_bytes(), name.len());
        let word = |at: usize| Some(u64::from(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?)));
        match length {
            4..=16 => {
                let (inset, last) = (usize::from(length >= 8) * 4, length - 4);
                Some(Self(word(0)? << 32 | word(inset)?, word(last - inset)? << 32 | word(last)?, length))
            }
            1..4 => {
                Some(Self(u64::from(bytes[0]) << 8 | u64::from(bytes[length / 2]), bytes[length - 1].into(), length))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let mixed = self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ self.1.wrapping_mul(0xd6e8_feb8_6659_fd93);
        (mixed >> (u64::BITS - SLOT_BITS)) as usize
    }
}

impl Recent {
    pub fn new() -> Self {
        Self(Box::new([Default::default(); _]))
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<Option<EventId>> {
        let (held, event) = &self.0[key.slot()];
        (held.0 ^ key.0 | held.1 ^ key.1 | (held.2 ^ key.2) as u64 == 0).then_some(*event)
    }

    pub fn insert(&mut self, key: Key, event: Option<EventId>) {
        self.0[key.slot()] = (key, event);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_byte_and_the_length_are_in_the_key() {
        let mut keys = HashSet::new();
        for length in 1..=16 {
            for odd in 0..=length {
                let name: String = (0..length).map(|at| if at == odd { 'b' } else { 'a' }).collect();
                let Key(first, second, length) = Key::of(&name).unwrap();
                assert!(keys.insert((first, second, length)), "{name}");
            }
        }
        assert!(Key::of("").is_none() && Key::of(&"a".repeat(17)).is_none());
    }
}
