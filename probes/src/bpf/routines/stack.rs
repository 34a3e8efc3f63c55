//! Walking a program's stack by the agent's rules, as [`abi::unwind`] does.

use abi::PAGE;
use abi::unwind::{Rule, SET_BITS, SIGNAL_FRAME, WAYS};

use super::{memory, ring, thread};
use crate::bpf::code::{BREAK, CONTINUE, Code, Helper, Operand, Place, Value, values};
use crate::bpf::layout::{
    COPIED_PAGES, CURSOR, HEAD, IDS, IMPATIENT_UNTIL, LAYOUT, LENGTH, RECORD, RING_BYTES, RULES, RULES_LAYOUT, START,
    WINDOW, WINDOW_BYTES, WINDOW_START, WINDOW_WORDS,
};
use crate::bpf::{Prefix, Said, registers};

pub const PC: Place = CURSOR;
pub const SP: Place = CURSOR.word(1);
const BP: Place = CURSOR.word(2);
const WINDOW_SIZE: u64 = 8 * WINDOW_WORDS as u64;
/// The most frames of the kernel in a record.
const KERNEL_FRAMES: u64 = 24;
/// Waits that come to nothing take at most one part in this many of the time.
const PATIENCE_REST: u64 = 25;
/// Damaged signal frames can lead in a circle.
pub const MOST_FRAMES: u64 = 1 << 20;

pub fn is_kind(rule: Place, example: Rule) -> Value {
    (rule & 0xff).is(example.encode() & 0xff)
}

fn learn_layout(code: &mut Code) {
    code.block(|code, _| {
        let process = thread::process(code);
        code.set(RULES_LAYOUT, u64::MAX);
        code.when(process, |code| code.set(RULES_LAYOUT, process.field(LAYOUT)));
    });
}

/// The rule for the cursor's frame, or 0.
fn known_rule(code: &mut Code) -> Place {
    let rule = code.slots(1);
    code.block(|code, is_found| {
        let key = code.keep(PC.mix(RULES_LAYOUT * abi::GOLDEN_RATIO));
        let set = code.keep(RULES.address() + (key >> u64::from(64 - SET_BITS)) * (16 * WAYS as u64));
        for way in 0..WAYS {
            code.set(rule, set.field(2 * way + 1));
            code.jump_if((rule ^ set.field(2 * way)).is(key), is_found);
        }
        code.set(rule, 0);
    });
    rule
}

/// Sends the stack from the cursor on, and gives 1 if there was room.
fn send_copy(code: &mut Code, []: [Place; 0]) {
    // Events matter more than their stacks.
    let backlog = ring::backlog(code);
    code.give_if(Value::from(RING_BYTES / if code.environment.may_slow { 2 } else { 8 }).below(backlog), 0);
    let bytes = (5 * 8 + COPIED_PAGES * PAGE) as u64;
    let record = code.helper(Helper::RingReserve, values![crate::bpf::Map::Events, bytes, 0]);
    code.give_if(record.is(0), 0);
    ring::write_prefix(code, record.field(0), Said::Unwind as u64, IDS);
    code.set_all(record.field(2), values![PC, SP, BP]);
    for page in 0..COPIED_PAGES {
        let (to, from) = (record.field(5 + page * PAGE / 8), (SP & !(PAGE as u64 - 1)) + (page * PAGE) as u64);
        code.run(Helper::ReadUser, values![to.address(), PAGE as u64, from]);
    }
    code.run(Helper::RingSubmit, values![record, ring::WAKING]);
    code.give(1);
}

/// Gives the rule, after the agent has had a short while to work it out.
fn awaited_rule(code: &mut Code, []: [Place; 0]) {
    let start = code.helper(Helper::Clock, []);
    code.give_if(start.below(IMPATIENT_UNTIL), 0);
    ring::wait(code, |code| {
        learn_layout(code);
        known_rule(code).into()
    });
    let rule = known_rule(code);
    code.when(rule.is(0), |code| code.set(IMPATIENT_UNTIL, start + PATIENCE_REST * ring::patience(code)));
    code.give(rule);
}

/// Copies the stack from an address on, and gives 0 if it can. One copy costs as little as the read of one word.
pub fn move_window(code: &mut Code, [address]: [Place; 1]) {
    code.set_all(WINDOW_START, values![address, Value::from(PAGE as u64) - (address & (PAGE as u64 - 1))]);
    code.when(Value::from(WINDOW_SIZE).below(WINDOW_BYTES), |code| code.set(WINDOW_BYTES, WINDOW_SIZE));
    let bytes = ((WINDOW_BYTES - 1) & (WINDOW_SIZE - 1)) + 1;
    let failure = code.helper(memory::user_reader(code.hook), values![WINDOW.address(), bytes, address]);
    code.when(failure, |code| code.set(WINDOW_BYTES, 0));
    code.give(failure);
}

/// Ends the body of a walk: moves the cursor to the caller's frame, or breaks off. A call would cost as much as the work.
fn step(code: &mut Code, rule: Place) {
    let read = |code: &mut Code, into: Place, address: Value| {
        code.block(|code, _| {
            let at = code.keep(address);
            code.give_if(at & 7, BREAK);
            code.when((at - WINDOW_START).below(WINDOW_BYTES).is(0), |code| {
                let failure = code.call(move_window, values![at]);
                code.give_if(failure, BREAK);
            });
            code.set(at, WINDOW.address() + ((at - WINDOW_START) & (WINDOW_SIZE - 8)));
            code.set(into, at.field(0));
        });
    };
    code.when(is_kind(rule, Rule::Signal), |code| {
        let frame = code.keep(SP);
        [PC, SP, BP].into_iter().zip(SIGNAL_FRAME).for_each(|(into, offset)| read(code, into, frame + offset as u64));
        code.give(CONTINUE);
    });
    code.give_if(is_kind(rule, Rule::Outermost).or(is_kind(rule, Rule::Unknown)), BREAK);
    let offset = || rule.with(crate::Operator::ShiftRight, true, 32);
    let (cfa, saved_bp) = (code.keep(BP + offset()), (rule >> 16).narrow(16, true));
    code.when(is_kind(rule, Rule::FromSp(0, 0)), |code| code.set(cfa, SP + offset()));
    code.when(is_kind(rule, Rule::Realigned(0)), |code| {
        read(code, cfa, cfa.into());
        read(code, BP, BP.into());
    });
    code.give_if(SP.below(cfa).is(0), BREAK);
    code.when(saved_bp.clone(), |code| read(code, BP, cfa + saved_bp));
    read(code, PC, cfa - 8);
    code.give_if(PC.is(0), BREAK);
    code.set_all(CURSOR, values![PC - 1, cfa]);
}

/// Shows `look` each frame from `START` on with its rule, until that gives [`BREAK`]. It stops before a frame whose rule
/// the agent has yet to give, and then does what `when_stuck` says, given whether the agent has a copy from there on.
pub fn walk(
    code: &mut Code,
    most: u64,
    look: impl FnOnce(&mut Code, Place),
    when_stuck: impl FnOnce(&mut Code, Place),
) {
    code.set_all(CURSOR, values![START, START.word(1), START.word(2)]);
    if !code.has_cookie_of_process() {
        learn_layout(code);
    }
    code.repeat(most, |code, _| {
        let rule = known_rule(code);
        code.when(rule.is(0), |code| {
            let is_copied = code.call(send_copy, []);
            if code.hook.may_sleep() {
                code.when(is_copied, |code| {
                    let awaited = code.call(awaited_rule, []);
                    code.set(rule, awaited);
                });
            }
            code.when(rule.is(0), |code| {
                when_stuck(code, is_copied);
                code.give(BREAK);
            });
        });
        code.block(|code, _| look(code, rule));
        step(code, rule);
    });
}

/// Adds the program's frames to the record.
pub fn push_frames(code: &mut Code, [most]: [Place; 1]) {
    code.give_if(START.word(1).is(0), 0);
    let end = code.variable(LENGTH + most);
    let look = |code: &mut Code, _| {
        ring::push(code, PC);
        code.give_if(LENGTH.is(end), BREAK);
    };
    walk(code, abi::record::MAX_FRAMES as u64, look, |code, is_copied| {
        code.when(is_copied, |code| code.set(HEAD, HEAD | Prefix::IS_STUCK));
        code.when(is_copied.is(0), |code| ring::push(code, PC));
    });
}

/// Adds the kernel's frames to a record of `words` after its prefix. The first is the caller's, if that is known; the
/// agent drops those between it and its second mention.
pub fn push_kernel_frames(code: &mut Code, words: usize, caller: Value) {
    let first = RECORD.word(2 + words);
    code.set(first, caller);
    let frames = values![registers::CONTEXT.address(), first.word(1).address(), 8 * KERNEL_FRAMES, 0];
    let bytes = code.helper(Helper::Stack, frames);
    code.set(LENGTH, LENGTH + 1);
    code.when(bytes.negative().is(0), |code| code.set(LENGTH, LENGTH + (bytes >> 3)));
}
