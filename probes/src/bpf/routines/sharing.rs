//! Has the agent look up which memory a process shares, when that may have changed and a record may be about it.

use super::{ring, thread};
use crate::bpf::code::{Code, Operand, Place, Value, values};
use crate::bpf::layout::REMAPPINGS;
use crate::bpf::{Ask, Map, Realm};

/// A fork has the same addresses, so the key has no pid.
fn start_of_mapping(address: Place) -> [Value; 1] {
    [address.mix(Ask::Mappings as u64)]
}

pub fn share(code: &mut Code, [address]: [Place; 1]) {
    code.add(Map::Seen, &start_of_mapping(address));
    code.increment(REMAPPINGS);
}

pub fn unshare(code: &mut Code, [address]: [Place; 1]) {
    let was_shared = code.look_up(Map::Seen, &start_of_mapping(address));
    code.when(was_shared, |code| code.increment(REMAPPINGS));
}

/// It comes before the record is begun.
pub fn catch_up(code: &mut Code, []: [Place; 0]) {
    if code.realm() == Realm::Kernel {
        return;
    }
    code.give_if((REMAPPINGS | u64::from(code.environment.plan.attaches())).is(0), 0);
    let known = code.variable(thread::pid().mix(Ask::Mappings as u64).mix(REMAPPINGS));
    let is_known = code.look_up(Map::Seen, &values![known]);
    code.give_if(is_known, 0);
    code.perform(ring::ask, values![Ask::Mappings as u64, 0, 0, 0]);
    code.add(Map::Seen, &values![known]);
}
