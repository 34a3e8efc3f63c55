//! Reading the memory of the program and of the kernel.

use crate::bpf::code::{Code, Helper, Operand, Place, values};
use crate::bpf::layout::{LOADED, Realm};
use crate::bpf::{Hook, code::Value};

/// Reads up to a word into `LOADED`, and gives 0 if it can.
pub fn load(code: &mut Code, [address, bytes]: [Place; 2]) {
    code.set(LOADED, 0);
    let arguments = values![LOADED.address(), ((bytes - 1) & 7) + 1, address];
    if code.realm() == Realm::Kernel {
        code.when(address.negative(), |code| {
            let failure = code.helper(Helper::ReadKernel, arguments.clone());
            code.give(failure);
        });
    }
    let failure = code.helper(user_reader(code.hook), arguments);
    code.give(failure);
}

/// Only a program that may sleep can wait for a page that was never touched, or is swapped out.
pub fn user_reader(hook: Hook) -> Helper {
    if hook.may_sleep() { Helper::FaultInUser } else { Helper::ReadUser }
}

/// Reads a member of the kernel's structure at an address. It is 0 if that fails.
pub fn read_member(code: &mut Code, into: Place, owner: impl Into<Value>, member: &'static str, bytes: u64) {
    let address = owner.into() + code.member(member);
    code.run(Helper::ReadKernel, values![into.address(), bytes, address]);
    if bytes < 8 {
        code.set(into, into.narrow(8 * bytes, false));
    }
}

/// As [`read_member`], along a chain of pointers. `bytes` is the size of the last.
pub fn follow(code: &mut Code, start: impl Into<Value>, members: &[&'static str], bytes: u64) -> Place {
    let value = code.keep(start);
    for (index, member) in members.iter().enumerate() {
        read_member(code, value, value, member, if index + 1 == members.len() { bytes } else { 8 });
    }
    value
}

/// As [`follow`], from the running task.
pub fn of_task(code: &mut Code, members: &[&'static str], bytes: u64) -> Place {
    let task = code.helper(Helper::Task, []);
    follow(code, task, members, bytes)
}
