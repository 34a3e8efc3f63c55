//! The code of steps.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use abi::event::{EVENT_FRAMES, Source, Tag};
use abi::record::MAX_FRAMES;

use super::code::{Code, Operand, Place, Value, values};
use super::layout::{
    BIAS, CALL, CALLER, HAS_DEPARTED, HAS_FAILED, KERNEL_CALLS, LOOPING, RECORD, REMEMBERED, TEMPORARIES,
};
use super::registers::{self, RAX, RSP, SYSTEM_CALL_ARGUMENTS};
use super::routines::{
    calls, files, holds, lifecycle, locks, marks, ring, rust_locks, sharing, stack, text, thread, timing,
};
use super::terms::{Evaluator, Site};
use super::{Action, Ask, Continuation, Hook, Realm, Said, View, Work, gates};
use crate::sites::steps::{AtInstruction, Call, Raise, Return, Step};
use crate::{Fetch, LockKind, Operator, Term};

/// What the steps of one program refer to.
pub struct Steps<'a> {
    /// The code of the functions that take each kind of lock.
    pub bodies: &'a BTreeMap<LockKind, Vec<Range<u64>>>,
    /// The returns that can happen elsewhere. Their sites follow the program's own.
    pub continuations: Vec<Arc<Return>>,
    pub first_continuation: Continuation,
}

impl Steps<'_> {
    pub fn action(&self, code: &mut Code, at_probe: &Site, Action { view, work }: &Action) {
        let site = &Site { view, ..at_probe.clone() };
        skippable(code, site, |evaluator| {
            let mut at_probe = Evaluator { code: evaluator.code, site: at_probe, skip: evaluator.skip };
            view.condition.iter().for_each(|condition| at_probe.require(condition));
            match work {
                Work::Steps(steps) => self.add(evaluator.code, site, steps),
                Work::UnlessLooping(steps) => {
                    let stack = mark_of_loop(evaluator, steps);
                    let is_looping = evaluator.code.keep(LOOPING.is(stack));
                    evaluator.code.when(is_looping, |code| code.set(LOOPING, 0));
                    evaluator.code.when(is_looping.is(0), |code| self.add(code, site, steps));
                }
                Work::Loop(steps) => {
                    let stack = mark_of_loop(evaluator, steps);
                    evaluator.code.set(LOOPING, stack);
                }
                Work::Lifecycle => {
                    let [first, second, _, _, fifth, _] = SYSTEM_CALL_ARGUMENTS;
                    let wanted = [RAX, first, second, fifth];
                    let arguments = std::array::from_fn(|index| evaluator.register(wanted[index], index));
                    evaluator.code.perform(lifecycle::before_system_call, arguments);
                }
            }
        });
    }

    pub fn add(&self, code: &mut Code, site: &Site, steps: &[Step]) {
        for step in steps {
            let (gate, shed) = (code.environment.plan.gate([step], 0), code.label());
            gates::skip_if_closed(code, gate, shed);
            skippable(code, site, |evaluator| match step {
                Step::Call(call) => self.call(evaluator, call),
                Step::AtInstruction(step) => at_instruction(evaluator, step),
                Step::Raise(alternatives) => raise(evaluator, alternatives),
                Step::Remember(returning) => remember(evaluator, returning),
                Step::Recall(returning) | Step::RecallOwn(returning) => {
                    recall(evaluator, returning);
                    self.add(evaluator.code, &Site { kept: &returning.kept, ..site.clone() }, &returning.steps);
                }
                Step::Depart(returning) => self.depart(evaluator, returning),
                Step::When(conditions, steps) => {
                    conditions.iter().for_each(|condition| evaluator.require(condition));
                    self.add(evaluator.code, site, steps);
                }
                Step::ArriveBack(_) | Step::Held(_) => unreachable!("only trampolines have these"),
            });
            code.bind(shed);
        }
    }

    /// At a return address. That still lies in the red zone, so the steps see the stack as it was at the `ret`.
    pub fn arrive_back(&self, code: &mut Code, site: &Site, returning: &Return) {
        let before_return = Term::from(Fetch::Register(RSP)).with(Operator::Subtract, Term::Constant(8));
        let view = &View { registers: vec![(RSP, before_return)], condition: None };
        let site = &Site { view, bias: CALL.word(BIAS).into(), kept: &returning.kept, ..site.clone() };
        skippable(code, site, |evaluator| {
            recall(evaluator, returning);
            let is_here = CALL.word(CALLER).is(registers::instruction_pointer(site.registers));
            evaluator.code.when(CALL.word(HAS_DEPARTED).and(is_here), |code| self.add(code, site, &returning.steps));
        });
    }

    fn depart(&self, evaluator: &mut Evaluator, returning: &Return) {
        let index = self.continuations.iter().position(|it| it.key == returning.key).expect("all were collected");
        let (at, caller) = (evaluator.register(RSP, 0), evaluator.evaluate(&returning.caller, 1));
        let (site, continuation) = (evaluator.site, self.first_continuation.encode() + index as u64);
        evaluator.code.perform(calls::depart, values![at, site.key_of(returning), caller, continuation]);
    }

    fn call(&self, evaluator: &mut Evaluator, call: &Call) {
        call.conditions.iter().for_each(|condition| evaluator.require(condition));
        let (value, return_address) = (evaluator.evaluate(&call.value, 0), Term::from(Fetch::ReturnAddress));
        let operation = Value::from(u64::from(call.operation.0) << 32);
        let code = &mut *evaluator.code;
        match (call.routine, &call.value) {
            ("modules_changed", _) if code.environment.follows => {
                ring::insist(code, values![Ask::Modules as u64, 0, 0, 0])
            }
            ("modules_changed", _) => code.perform(ring::ask, values![Ask::Modules as u64, 0, 0, 0]),
            ("join", _) => synchronise(code, Said::Joined, value),
            ("await", _) => synchronise(code, Said::Awaited, value),
            ("share", _) => code.perform(sharing::share, [value]),
            ("unshare", _) => code.perform(sharing::unshare, [value]),
            ("unlock_file", _) => code.perform(files::unlock, values![value, operation, 0, 0]),
            ("arrive", _) => {
                code.perform(sharing::catch_up, []);
                synchronise(code, Said::Arrived, value);
            }
            ("depart", _) => synchronise(code, Said::Departed, value),
            ("profile", &Term::Constant(is_wait)) => {
                timing::begin_profiled(code, is_wait != 0);
                push_stack(evaluator, abi::timing::SPAN_WORDS, &return_address, true, None);
                evaluator.code.perform(ring::finish, []);
            }
            ("abandon", _) => code.perform(holds::release_own, [value, operation]),
            ("unwind", _) => code.perform(locks::abandon_call, [operation, 0.into()]),
            (routine @ ("enter" | "leave"), &Term::Constant(target)) => {
                if code.realm() == Realm::User {
                    evaluator.start_stack(&return_address, true, 0);
                }
                if routine == "enter" {
                    calls::enter(evaluator.code, target)
                } else {
                    calls::leave(evaluator.code, target)
                }
            }
            _ => {
                let caller = evaluator.evaluate(&return_address, 1);
                let Some((has_begun, words)) = self.lock_operation(evaluator, call, [value, operation, caller]) else {
                    return;
                };
                evaluator.code.jump_unless(has_begun, evaluator.skip);
                push_stack(evaluator, words, &return_address, true, None);
                evaluator.code.perform(ring::finish, []);
            }
        }
    }

    /// Returns whether it has begun a record, with the words of that; `None` if it never does.
    fn lock_operation(&self, evaluator: &mut Evaluator, call: &Call, arguments: [Value; 3]) -> Option<(Place, usize)> {
        let detail = call.detail.as_ref().map_or(0.into(), |detail| evaluator.evaluate(detail, 2));
        let (code, [lock, operation, caller]) = (&mut *evaluator.code, arguments.clone());
        match call.routine {
            "acquire" => {
                let is_inner = TEMPORARIES.word(2);
                code.set(is_inner, 0);
                let nests = call.operation.is(abi::call::Operation::NESTS);
                for body in
                    self.bodies.get(&LockKind(call.operation.kind().into())).filter(|_| nests).into_iter().flatten()
                {
                    let offset = caller.clone() - evaluator.site.bias.clone() - body.start;
                    code.set(is_inner, is_inner | offset.below(body.end - body.start));
                }
                return Some((
                    code.call(locks::acquire, [lock, operation, caller, is_inner.into()]),
                    locks::DEPENDENCY_WORDS,
                ));
            }
            routine @ ("lock_file" | "lock_range") => {
                let arguments = [lock, operation, caller, detail];
                let has_begun = match routine {
                    "lock_file" => code.call(files::lock, arguments),
                    _ => code.call(files::lock_range, arguments),
                };
                return Some((has_begun, locks::DEPENDENCY_WORDS));
            }
            "touch" => {
                let has_begun = code.call(locks::acquire, [lock.clone(), operation.clone(), caller, 0.into()]);
                code.perform(holds::release_own, [lock, operation]);
                return Some((has_begun, locks::DEPENDENCY_WORDS));
            }
            "release" => return Some((code.call(locks::release, arguments), locks::MISUSE_WORDS)),
            "destroy" => return Some((code.call(locks::destroy, arguments), locks::MISUSE_WORDS)),
            "create" => code.perform(locks::create, arguments),
            "abandon_call" => code.perform(locks::abandon_call, [operation, caller]),
            routine => unreachable!("`{routine}` was not refused"),
        }
        None
    }
}

/// The stack pointer. If the entry's probe is shed before it has taken the mark, no other must take that for its own.
fn mark_of_loop(evaluator: &mut Evaluator, steps: &[Step]) -> Value {
    let stack = evaluator.register(RSP, 0);
    match evaluator.code.environment.plan.gate(steps, 0) {
        Some(gate) => {
            evaluator.code.set(TEMPORARIES, stack + ((gate.number as u64 + 1) << 48));
            TEMPORARIES.into()
        }
        None => stack,
    }
}

fn at_instruction(evaluator: &mut Evaluator, step: &AtInstruction) {
    step.conditions.iter().for_each(|condition| evaluator.require(condition));
    let [first, second] = [0, 1].map(|level| evaluator.evaluate(&step.operands[level], level));
    let (code, operation) = (&mut *evaluator.code, Value::from(u64::from(step.operation.0) << 32));
    match step.routine {
        "acquire_at" => {
            let has_begun = code.call(locks::acquire, [first, operation, second, 0.into()]);
            code.jump_unless(has_begun, evaluator.skip);
            push_stack(evaluator, locks::DEPENDENCY_WORDS, &Term::Address(step.address + 1), false, None);
            evaluator.code.perform(ring::finish, []);
        }
        "profile_at" => {
            timing::begin_profiled(code, step.operands[0] != Term::Constant(0));
            push_stack(evaluator, abi::timing::SPAN_WORDS, &Term::Address(step.address + 1), false, None);
            evaluator.code.perform(ring::finish, []);
        }
        "release_at" => code.perform(rust_locks::release, [first, operation]),
        "abandon_at" => code.perform(locks::abandon_call, [operation, second]),
        "end_locks_in" => code.perform(marks::end_locks_in, [first, operation, second]),
        "end_locks_in_chunk" => code.perform(marks::end_locks_in_chunk, [first, operation]),
        "end_locks_at_free" => code.perform(marks::end_locks_at_free, [first, operation]),
        routine => unreachable!("no site calls `{routine}`"),
    }
}

fn skippable(code: &mut Code, site: &Site, inside: impl FnOnce(&mut Evaluator)) {
    code.block(|code, skip| inside(&mut Evaluator { code, site, skip }));
}

fn synchronise(code: &mut Code, said: Said, value: Value) {
    ring::send(code, said, [value]);
    thread::begin_segment(code);
}

fn raise(evaluator: &mut Evaluator, alternatives: &[Raise]) {
    let raised = evaluator.skip;
    for Raise { conditions, tag, caller, values, sources, .. } in alternatives {
        skippable(evaluator.code, evaluator.site, |evaluator| {
            conditions.iter().for_each(|condition| evaluator.require(condition));
            let first = 3 + usize::from(tag.is(Tag::TIMED));
            for (index, term) in (first..).zip(values) {
                let value = evaluator.evaluate(term, 0);
                evaluator.code.set(RECORD.word(index), value);
            }
            let words = first - 2 + values.len() + usize::from(tag.is(Tag::WITH_HOLDS));
            ring::begin(evaluator.code, Said::Event, words);
            if tag.is(Tag::WITH_HOLDS) {
                evaluator.code.block(|code, _| {
                    let sent = code.call(holds::tell_all, []);
                    code.set(RECORD.word(1 + words), sent);
                });
            }
            let sources =
                (0..values.len()).map(|index| Source::decode(sources.unbounded_shr((index * Source::BITS) as u32)));
            for (index, source) in (first..).zip(sources).filter(|&(_, source)| source != Source::Word) {
                evaluator.code.block(|code, _| {
                    let failure = text::read(code, 0, source, RECORD.word(index).into());
                    code.set(HAS_FAILED, HAS_FAILED | failure);
                    code.perform(text::send, []);
                });
            }
            if tag.is(Tag::STACKED) {
                push_stack(evaluator, words, caller, tag.is(Tag::AT_BOUNDARY), Some(EVENT_FRAMES));
            }
            evaluator.code.set(RECORD.word(2), tag.0);
            if tag.is(Tag::TIMED) {
                let now = evaluator.now();
                evaluator.code.set(RECORD.word(3), now);
            }
            evaluator.code.perform(ring::finish, []);
            evaluator.code.jump(raised);
        });
    }
}

/// Adds frames to a record of `words`. That of an event has at most `event_frames` of the program's, and that of one of
/// the kernel's locks has none.
fn push_stack(
    evaluator: &mut Evaluator,
    words: usize,
    caller: &Term,
    is_at_boundary: bool,
    event_frames: Option<usize>,
) {
    if evaluator.code.realm() == Realm::Kernel {
        let caller = if is_at_boundary { evaluator.evaluate(caller, 0) } else { 0.into() };
        evaluator.code.block(|code, _| stack::push_kernel_frames(code, words, caller));
        if event_frames.is_none() {
            return;
        }
    }
    evaluator.start_stack(caller, is_at_boundary, 0);
    evaluator.code.perform(stack::push_frames, values![event_frames.unwrap_or(MAX_FRAMES) as u64]);
}

/// What tells a call from the function's others. The kernel's calls nest, and each of them returns.
fn position(evaluator: &mut Evaluator) -> Value {
    match evaluator.code.hook {
        Hook::Uprobe | Hook::Watchpoint => evaluator.register(RSP, 0),
        Hook::SystemCall => thread::tid(),
        Hook::KernelReturn => thread::tid() << 32 | (KERNEL_CALLS - 1),
        Hook::Kprobe | Hook::Tracepoint => thread::tid() << 32 | KERNEL_CALLS,
    }
}

fn remember(evaluator: &mut Evaluator, returning: &Return) {
    for (word, term) in (REMEMBERED..).zip(&returning.kept).chain([(CALLER, &returning.caller)]) {
        let value = evaluator.evaluate(term, 0);
        evaluator.code.set(CALL.word(word), value);
    }
    let at = position(evaluator);
    let Evaluator { code, site, .. } = evaluator;
    if !returning.is_of_system_call() {
        code.set(CALL.word(BIAS), site.bias.clone());
    }
    code.perform(calls::remember, values![at, site.key_of(returning)]);
    if code.hook == Hook::Kprobe {
        code.set(KERNEL_CALLS, KERNEL_CALLS + 1);
    }
}

/// Goes on only if the call that is ending was remembered. Functions that jump to the same code share its exits.
fn recall(evaluator: &mut Evaluator, returning: &Return) {
    evaluator.nested(|evaluator| {
        let at = position(evaluator);
        let is_found = evaluator.code.call(calls::recall, values![at, evaluator.site.key_of(returning)]);
        evaluator.code.jump_unless(is_found, evaluator.skip);
    });
    if evaluator.code.hook == Hook::KernelReturn {
        evaluator.code.set(KERNEL_CALLS, KERNEL_CALLS - 1);
    }
    let caller = evaluator.evaluate(&returning.caller, 0);
    evaluator.code.jump_unless(CALL.word(CALLER).is(caller), evaluator.skip);
}
