//! The code of the probes at one site.

use std::collections::BTreeMap;
use std::ops::Range;

use abi::call::syscall;
use iced_x86::Register::{EAX, ECX, RAX, RCX, RDX, RSI};
use iced_x86::{Code, Instruction};
use language::pointcut::{Expression, Integer, Operator};

use super::assembler::{Assembled, Assembler, Label, Place, at};
use super::expression::Evaluator;
use super::fast_path::FastPath;
use super::frame::{self, Frame};
use super::listing::Listing;
use crate::LockKind;
use crate::inline::sites::{Call, Step};

pub struct Stubs<'a> {
    pub code: Assembler,
    frame: Frame,
    bodies: BTreeMap<LockKind, Label>,
    /// Full paths that follow all else, so that the usual way through a probe takes no branch.
    detours: Vec<Detour<'a>>,
}

struct Detour<'a> {
    start: Label,
    abandoned: Option<FastPath>,
    steps: &'a [Step],
    back: Label,
}

/// A test of a function's result that most returns fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ResultTest {
    value: i32,
    must_equal: bool,
}

impl ResultTest {
    /// The test that all of the steps start with, if there is one.
    pub fn of(steps: &[Step]) -> Option<Self> {
        let mut tests = steps.iter().map(|step| {
            let Step::Call(call) = step else { return None };
            let Expression::Binary(operator, left, right) = call.conditions.first()? else { return None };
            let int = Expression::Narrow(Box::new(Expression::Result), Integer { bytes: 4, signed: true });
            let (Operator::Equal | Operator::NotEqual, Expression::Constant(value)) = (operator, &**right) else {
                return None;
            };
            let value = i32::try_from(*value as i64).ok().filter(|_| **left == int)?;
            Some(Self { value, must_equal: *operator == Operator::Equal })
        });
        let first = tests.next()?;
        first.filter(|_| tests.all(|test| test == first))
    }

    pub fn passes(self, result: u64) -> bool {
        (result as i32 == self.value) == self.must_equal
    }
}

impl<'a> Stubs<'a> {
    pub fn new(bodies: &BTreeMap<LockKind, Vec<Range<u64>>>) -> Self {
        let mut code = Assembler::new();
        let list = |(&kind, ranges): (&LockKind, &Vec<Range<u64>>)| {
            let label = code.label();
            code.bind(label);
            code.bytes(&(ranges.len() as u64).to_le_bytes());
            ranges.iter().flat_map(|range| [range.start, range.end]).for_each(|end| code.address(Place::Module(end)));
            (kind, label)
        };
        let bodies = bodies.iter().map(list).collect();
        Self { frame: Frame::define(&mut code), code, bodies, detours: Vec::new() }
    }

    pub fn entry(&mut self, steps: &'a [Step], listing: &Listing, index: usize) {
        match steps {
            [Step::Call(call)] if let Some(fast) = FastPath::new(call, listing, index) => {
                let start = self.code.label();
                fast.attempt(&mut self.code, start);
                self.detour(start, Some(fast), steps);
            }
            _ => self.full(steps),
        }
    }

    /// The flags are free at a return.
    pub fn exit(&mut self, steps: &'a [Step]) {
        let Some(test) = ResultTest::of(steps) else { return self.full(steps) };
        let start = self.code.label();
        self.code.add(Instruction::with2(Code::Cmp_EAX_imm32, EAX, test.value));
        self.code.branch(if test.must_equal { Code::Je_rel32_64 } else { Code::Jne_rel32_64 }, start);
        self.detour(start, None, steps);
    }

    /// Goes before a `syscall`, which changes `rcx` anyway. It makes the calls that concern the runtime itself, and then
    /// goes to `after`. Nothing stays on the stack meanwhile, as a child may return on another or overwrite this one.
    pub fn system_call(&mut self, after: Place) {
        let (exit, bracketed, other) = (self.code.label(), self.code.label(), self.code.label());
        for (number, label) in
            syscall::BRACKETED.map(|number| (number, bracketed)).into_iter().chain([(syscall::EXIT, exit)])
        {
            self.code.add(Instruction::with2(Code::Lea_r32_m, ECX, at(RAX, -i64::from(number))));
            self.code.branch(Code::Jrcxz_rel8_64, label);
        }
        self.code.jump(other);
        self.code.bind(exit);
        self.code.load_routine(RCX, "exit_thread");
        self.code.add(Instruction::with1(Code::Jmp_rm64, RCX));
        self.code.bind(bracketed);
        self.frame.around(&mut self.code, |code| frame::call_runtime(code, "before_syscall"));
        self.code.bare(Code::Syscall);
        self.frame.around(&mut self.code, |code| frame::call_runtime(code, "after_syscall"));
        self.code.jump(after);
        self.code.bind(other);
    }

    pub fn finish(mut self) -> Assembled {
        for detour in std::mem::take(&mut self.detours) {
            self.code.bind(detour.start);
            if let Some(fast) = detour.abandoned {
                fast.restore(&mut self.code);
            }
            self.full(detour.steps);
            self.code.jump(detour.back);
        }
        self.code.finish()
    }

    fn detour(&mut self, start: Label, abandoned: Option<FastPath>, steps: &'a [Step]) {
        let back = self.code.label();
        self.code.bind(back);
        self.detours.push(Detour { start, abandoned, steps, back });
    }

    fn full(&mut self, steps: &[Step]) {
        if !steps.is_empty() {
            self.frame.around(&mut self.code, |code| steps.iter().for_each(|step| add_step(code, step, &self.bodies)));
        }
    }
}

fn add_step(code: &mut Assembler, step: &Step, bodies: &BTreeMap<LockKind, Label>) {
    match step {
        Step::Call(call) => add_call(code, call, None, bodies),
        Step::Remember(kept) => skippable(code, |code, skip| {
            for (slot, &index) in kept.arguments.iter().enumerate() {
                Evaluator { code, kept: None, skip }.evaluate(&Expression::Argument(index));
                code.store(frame::remembered(slot), RAX);
            }
            code.load_constant(RSI, kept.function);
            frame::call_runtime(code, "remember");
        }),
        Step::Recall(kept, calls) => skippable(code, |code, skip| {
            code.load_constant(RSI, kept.function);
            frame::call_runtime(code, "recall");
            frame::require_true(code, skip);
            calls.iter().for_each(|call| add_call(code, call, Some(&kept.arguments), bodies));
        }),
    }
}

fn add_call(code: &mut Assembler, call: &Call, kept: Option<&[u8]>, bodies: &BTreeMap<LockKind, Label>) {
    skippable(code, |code, skip| {
        let mut evaluator = Evaluator { code, kept, skip };
        call.conditions.iter().for_each(|condition| evaluator.require(condition));
        evaluator.evaluate(&call.value);
        code.copy(RSI, RAX);
        code.load_constant(RDX, call.operation.0.into());
        if let Some(&list) = bodies.get(&LockKind(call.operation.kind().into())) {
            code.load_label(RCX, list);
        }
        frame::call_runtime(code, call.routine);
    });
}

fn skippable(code: &mut Assembler, inside: impl FnOnce(&mut Assembler, Label)) {
    let skip = code.label();
    inside(code, skip);
    code.bind(skip);
    frame::reset_stack(code);
}
