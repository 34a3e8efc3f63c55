//! The entries of maps. Linux 6.1 takes no key or value from the thread's block, so they go by way of the stack.

use super::{Code, Helper, Place, Value, values};
use crate::bpf::Map;
use crate::bpf::layout::ZEROS;

const ALWAYS: u64 = 0;
const ONLY_IF_NEW: u64 = 1;

impl Code<'_> {
    /// A pointer to an entry, or 0.
    pub fn look_up(&mut self, map: Map, key: &[Value]) -> Place {
        self.with_key(key, |code, key| code.run(Helper::MapLookup, values![map, key]))
    }

    /// A pointer to an entry, which starts as zeros; 0 if there is no memory for it.
    pub fn entry(&mut self, map: Map, key: &[Value]) -> Place {
        let entry = self.look_up(map, key);
        self.block(|code, is_there| {
            code.jump_if(entry, is_there);
            code.add(map, key);
            let made = code.look_up(map, key);
            code.set(entry, made);
        });
        entry
    }

    /// Adds an entry of zeros, unless there is one. This and the following give a result that is 0 if they succeed.
    pub fn add(&mut self, map: Map, key: &[Value]) -> Place {
        let add = |code: &mut Self, key| code.run(Helper::MapUpdate, values![map, key, ZEROS.address(), ONLY_IF_NEW]);
        self.with_key(key, add).bytes(0, 4)
    }

    /// Makes an entry a copy of `count` words.
    pub fn insert(&mut self, map: Map, key: &[Value], first: Place, count: usize) -> Place {
        let insert = |code: &mut Self, key| {
            let value = code.slots(count);
            code.set_all(value, (0..count).map(|word| first.word(word).into()));
            code.run(Helper::MapUpdate, values![map, key, value.address(), ALWAYS]);
        };
        self.with_key(key, insert).bytes(0, 4)
    }

    pub fn remove(&mut self, map: Map, key: &[Value]) -> Place {
        self.with_key(key, |code, key| code.run(Helper::MapDelete, values![map, key])).bytes(0, 4)
    }

    fn with_key(&mut self, key: &[Value], call: impl FnOnce(&mut Self, Value)) -> Place {
        self.block(|code, _| {
            let place = code.slots(key.len());
            code.set_all(place, key.iter().cloned());
            call(code, place.address());
        });
        self.result()
    }
}
