//! The code of steps, inside a frame.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use iced_x86::Register::{R8, RAX, RCX, RDX, RSI, RSP};
use iced_x86::{Code, Instruction};

use super::assembler::{Assembler, Label, Place, at};
use super::expression::Evaluator;
use super::frame::{self, Frame};
use super::gates;
use crate::sites::steps::{Call, Raise, Return, Step};
use crate::{LockKind, Plan, Term, cost};

/// What the steps of a module refer to.
pub struct Steps<'a> {
    pub plan: &'a Plan,
    /// The lists of the code that takes each kind of lock.
    bodies: BTreeMap<LockKind, Label>,
    /// The code for returns that happen elsewhere, by their key.
    continuations: BTreeMap<u64, (Label, Arc<Return>)>,
    pub frame: Frame,
    /// The instruction after that of the latest site, where a refused system call goes on.
    pub next: Option<Place>,
}

impl<'a> Steps<'a> {
    pub fn new(plan: &'a Plan, code: &mut Assembler, bodies: &BTreeMap<LockKind, Vec<Range<u64>>>) -> Self {
        let list = |(&kind, ranges): (&LockKind, &Vec<Range<u64>>)| {
            let label = code.label();
            code.bind(label);
            code.bytes(&(ranges.len() as u64).to_le_bytes());
            ranges.iter().flat_map(|range| [range.start, range.end]).for_each(|end| code.address(Place::Module(end)));
            (kind, label)
        };
        let bodies = bodies.iter().map(list).collect();
        Self { plan, bodies, continuations: BTreeMap::new(), frame: Frame::define(code), next: None }
    }

    pub fn add(&mut self, code: &mut Assembler, steps: &[Step], kept: &[Term]) {
        for step in steps {
            let shed = code.label();
            gates::pass(code, self.plan.budget().and_then(|_| self.plan.gate([step], cost::of_step(step))), shed, None);
            skippable(code, kept, |evaluator| match step {
                Step::Call(call) => self.call(evaluator, call),
                Step::AtInstruction(step) => {
                    step.conditions.iter().for_each(|condition| evaluator.require(condition));
                    let ([first, second], operation) = (&step.operands, Term::Constant(step.operation.0.into()));
                    evaluator.call(step.routine, &[first, &operation, second, &Term::Address(step.address + 1)]);
                }
                Step::Raise(alternatives) => raise(evaluator, alternatives, |_| "raise"),
                Step::Held(held) => self.held(evaluator, held),
                Step::Remember(returning) => remember(evaluator, returning),
                Step::Recall(returning) | Step::RecallOwn(returning) => {
                    pair(evaluator, if matches!(step, Step::Recall(_)) { "recall" } else { "recall_own" }, returning);
                    frame::require_true(evaluator.code, evaluator.skip);
                    self.add(evaluator.code, &returning.steps, &returning.kept);
                }
                Step::Depart(returning) => self.depart(evaluator.code, returning),
                Step::When(conditions, steps) => {
                    conditions.iter().for_each(|condition| evaluator.require(condition));
                    self.add(evaluator.code, steps, kept);
                }
                &Step::ArriveBack(address) => arrive_back(evaluator, address),
            });
            code.bind(shed);
        }
    }

    /// Adds what the steps so far refer to.
    pub fn finish(&mut self, code: &mut Assembler) {
        for (label, returning) in std::mem::take(&mut self.continuations).into_values() {
            code.address(Place::Module(returning.key));
            code.bind(label);
            self.add(code, &returning.steps, &returning.kept);
            code.add(Instruction::with1(Code::Jmp_rm64, frame::resumption()));
        }
    }

    fn call(&self, evaluator: &mut Evaluator, call: &Call) {
        call.conditions.iter().for_each(|condition| evaluator.require(condition));
        if let Some(detail) = &call.detail {
            return evaluator.call(call.routine, &[&call.value, &Term::Constant(call.operation.0.into()), detail]);
        }
        evaluator.evaluate(&call.value);
        let code = &mut *evaluator.code;
        code.copy(RSI, RAX);
        code.load_constant(RDX, call.operation.0.into());
        if let Some(&list) = self.bodies.get(&LockKind(call.operation.kind().into())) {
            code.load_place(RCX, list);
        }
        frame::call_runtime(code, call.routine);
    }

    fn depart(&mut self, code: &mut Assembler, returning: &Arc<Return>) {
        let (label, _) = self.continuations.entry(returning.key).or_insert_with(|| (code.label(), returning.clone()));
        code.load_place(RSI, Place::Module(returning.key));
        code.load_place(RDX, *label);
        frame::call_runtime(code, "depart_from");
    }
}

/// `routine` names that of an event, given whether its thread waits at it.
pub fn raise(evaluator: &mut Evaluator, alternatives: &[Raise], routine: fn(bool) -> &'static str) {
    let raised = evaluator.skip;
    for Raise { conditions, tag, caller, values, sources, waits } in alternatives {
        skippable(evaluator.code, evaluator.kept, |evaluator| {
            conditions.iter().for_each(|condition| evaluator.require(condition));
            evaluator.code.load_address(RSP, at(RSP, -8 * values.len().next_multiple_of(2) as i64));
            for (value, offset) in values.iter().zip((0..).step_by(8)) {
                evaluator.evaluate(value);
                evaluator.code.store(at(RSP, offset), RAX);
            }
            evaluator.evaluate(caller);
            let code = &mut *evaluator.code;
            code.load_constant(RSI, tag.0);
            code.copy(RDX, RAX);
            code.copy(RCX, RSP);
            code.load_constant(R8, *sources);
            frame::call_runtime(code, routine(*waits));
            if alternatives.len() > 1 {
                code.jump(raised);
            }
        });
    }
}

fn remember(evaluator: &mut Evaluator, returning: &Return) {
    for (slot, term) in returning.kept.iter().enumerate() {
        evaluator.evaluate(term);
        evaluator.code.store(frame::remembered(slot), RAX);
    }
    pair(evaluator, "remember", returning);
}

fn pair(evaluator: &mut Evaluator, routine: &str, returning: &Return) {
    evaluator.evaluate(&returning.caller);
    evaluator.code.copy(RDX, RAX);
    evaluator.code.load_place(RSI, Place::Module(returning.key));
    evaluator.code.load_constant(RCX, returning.kept.len() as u64);
    frame::call_runtime(evaluator.code, routine);
}

/// The return address still lies in the red zone, so the steps see the stack as it was at the `ret`.
fn arrive_back(evaluator: &mut Evaluator, address: u64) {
    let next = evaluator.code.label();
    frame::move_saved_stack(evaluator.code, -8);
    evaluator.code.load_place(RAX, next);
    evaluator.code.store(frame::resumption(), RAX);
    evaluator.code.bind(next);
    evaluator.call("arrive_back", &[&Term::Address(address)]);
    evaluator.branch_on(RAX, Code::Je_rel32_64, evaluator.skip);
    evaluator.code.add(Instruction::with1(Code::Jmp_rm64, RAX));
}

pub fn skippable(code: &mut Assembler, kept: &[Term], inside: impl FnOnce(&mut Evaluator)) {
    let skip = code.label();
    inside(&mut Evaluator { code, kept, skip, pushed: None });
    code.bind(skip);
    frame::reset_stack(code);
}
