//! The code of the probes at one site.

use std::collections::BTreeMap;
use std::ops::Range;

use abi::call::syscall;
use iced_x86::Register::{EAX, ECX, R11, RAX, RCX};
use iced_x86::{Code, Instruction};
use language::expression::Operator;
use language::pointcut::Integer;

use super::assembler::{Assembled, Assembler, Label, Place, at};
use super::expression::{Evaluator, SCRATCH, is_light};
use super::fast_path::FastPath;
use super::frame::{self, Frame, RED_ZONE};
use super::gates;
use super::mid_function::MidFunction;
use super::steps::Steps;
use crate::sites::Site;
use crate::sites::steps::Step;
use crate::x86_64::listing::Listing;
use crate::{Fetch, Gate, LockKind, Plan, Term, cost};

pub struct Stubs<'a> {
    pub code: Assembler,
    frame: Frame,
    steps: Steps<'a>,
    /// Full paths that follow all else, so that the usual way through a probe takes no branch.
    detours: Vec<Detour<'a>>,
    /// The one subroutine for the calls of `free`, of which a Rust program can have tens of thousands.
    at_calls: Option<(Label, MidFunction<'a>, &'a [Step])>,
}

struct Detour<'a> {
    start: Label,
    abandoned: Option<Abandoned<'a>>,
    steps: &'a [Step],
    back: Label,
}

/// A fast path that has given up.
enum Abandoned<'a> {
    AtEntry(FastPath),
    MidFunction(MidFunction<'a>),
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
            let Term::Binary(operator, _, left, right) = call.conditions.first()? else { return None };
            let int = Term::Fetch(Fetch::Result).narrow(Integer::INT);
            let (Operator::Equal | Operator::NotEqual, Term::Constant(value)) = (operator, &**right) else {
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
    pub fn new(plan: &'a Plan, bodies: &BTreeMap<LockKind, Vec<Range<u64>>>) -> Self {
        let mut code = Assembler::new();
        let steps = Steps::new(plan, &mut code, bodies);
        Self { frame: steps.frame, steps, code, detours: Vec::new(), at_calls: None }
    }

    pub fn entry(&mut self, steps: &'a [Step], listing: &Listing, index: usize) {
        let shed = self.light_gate(steps);
        match steps {
            [first @ .., Step::Call(call)] if let Some(fast) = FastPath::new(call, listing, index) => {
                self.filtered(first);
                let start = self.code.label();
                fast.attempt(&mut self.code, start);
                self.detour(start, Some(Abandoned::AtEntry(fast)), &steps[first.len()..]);
            }
            _ => self.filtered(steps),
        }
        self.code.bind(shed);
    }

    /// Goes where the flags are free, and returns the label to bind after the steps.
    fn light_gate(&mut self, steps: &[Step]) -> Label {
        let shed = self.code.label();
        gates::pass(&mut self.code, self.steps.plan.gate(steps, cost::LIGHT), shed, Some(self.frame));
        shed
    }

    /// That of a trap which leads to some steps.
    pub fn gate<'s>(&self, steps: impl IntoIterator<Item = &'s Step>, cost: u64) -> Option<&'static Gate> {
        self.steps.plan.gate(steps, cost)
    }

    /// What runs however control comes to a site. `next` is the instruction after its own.
    pub fn arrival(&mut self, site: &'a Site, (listing, index): (&Listing, usize), next: Place) {
        self.steps.next = Some(next);
        let is_apart = |step: &Step| matches!(step, Step::AtInstruction(_));
        for steps in site.before.chunk_by(|first, second| !is_apart(first) && !is_apart(second)) {
            match steps {
                [Step::AtInstruction(step)] if let Some(fast) = MidFunction::at_any_call(step) => {
                    let shed = self.light_gate(steps);
                    let (start, ..) = self.at_calls.get_or_insert_with(|| (self.code.label(), fast, steps));
                    self.code.branch(Code::Call_rel32_64, *start);
                    self.code.bind(shed);
                }
                [Step::AtInstruction(step)] if let Some(fast) = MidFunction::new(step, listing, index) => {
                    let (shed, start) = (self.light_gate(steps), self.code.label());
                    fast.attempt(&mut self.code, start);
                    self.detour(start, Some(Abandoned::MidFunction(fast)), steps);
                    self.code.bind(shed);
                }
                _ => self.before(steps),
            }
        }
        self.exit(&site.exit);
        if site.is_followed {
            self.system_call(next);
        }
        if let Some((bits, cancel)) = listing.cancellation_at(index) {
            self.code.add(Instruction::with2(Code::Test_rm32_imm32, at(R11, 0), bits));
            self.code.branch(Code::Jne_rel32_64, Place::Module(cancel));
        }
    }

    /// Takes steps, and leaves everything as it was.
    pub fn before(&mut self, steps: &[Step]) {
        if !steps.is_empty() {
            let (gate, [shed, done]) = (self.gate(steps, cost::FRAME), [(); 2].map(|()| self.code.label()));
            gates::look(&mut self.code, gate, shed);
            self.frame.around(&mut self.code, |code| {
                gates::pass(code, gate, done, None);
                self.steps.add(code, steps, &[]);
                code.bind(done);
            });
            self.code.bind(shed);
        }
    }

    /// Goes where a thread comes from a trap.
    pub fn trapped(&mut self) {
        self.frame.around(&mut self.code, |code| frame::call_runtime(code, "trapped"));
    }

    /// The code for a use of a watched variable, if that has steps.
    pub fn access(&mut self, steps: &[Step]) -> Option<Label> {
        let start = (!steps.is_empty()).then(|| self.code.label())?;
        self.code.bind(start);
        self.frame.around(&mut self.code, |code| {
            frame::move_saved_stack(code, RED_ZONE as i32 + 16);
            frame::call_runtime(code, "trapped");
            self.steps.add(code, steps, &[]);
        });
        self.code.add(Instruction::with1(Code::Retnq_imm16, RED_ZONE as i32 + 8));
        Some(start)
    }

    fn exit(&mut self, steps: &'a [Step]) {
        let Some(test) = ResultTest::of(steps) else {
            let shed = self.light_gate(steps);
            self.filtered(steps);
            return self.code.bind(shed);
        };
        let start = self.code.label();
        self.code.add(Instruction::with2(Code::Cmp_EAX_imm32, EAX, test.value));
        self.code.branch(if test.must_equal { Code::Je_rel32_64 } else { Code::Jne_rel32_64 }, start);
        self.detour(start, None, steps);
    }

    /// At an entry or exit the flags and the red zone are free, so filters on registers can be tried without a frame.
    fn filtered(&mut self, steps: &'a [Step]) {
        let all_light = |conditions: &[Term]| {
            conditions.iter().filter(|it| is_light(it)).cloned().reduce(|all, one| all.with(Operator::And, one))
        };
        let alternatives: Option<Vec<_>> = steps.iter().flat_map(Step::conditions).map(all_light).collect();
        let filter = alternatives.into_iter().flatten().reduce(|any, one| any.with(Operator::Or, one));
        let Some(filter) = filter else { return self.before(steps) };
        let (start, code) = (self.code.label(), &mut self.code);
        SCRATCH.iter().for_each(|&register| code.add(Instruction::with1(Code::Push_r64, register)));
        Evaluator { code, kept: &[], skip: start, pushed: Some(SCRATCH.len()) }.evaluate(&filter);
        code.add(Instruction::with2(Code::Test_rm64_r64, RAX, RAX));
        SCRATCH.iter().rev().for_each(|&register| code.add(Instruction::with1(Code::Pop_r64, register)));
        code.branch(Code::Jne_rel32_64, start);
        self.detour(start, None, steps);
    }

    /// Goes before a `syscall`, which changes `rcx` anyway. It makes the calls that concern the runtime itself, and then
    /// goes to `after`. Nothing stays on the stack meanwhile, as a child may return on another or overwrite this one.
    fn system_call(&mut self, after: Place) {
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
        if let Some((start, fast, steps)) = self.at_calls.take() {
            let give_up = self.code.label();
            self.code.bind(start);
            fast.attempt(&mut self.code, give_up);
            self.detour(give_up, Some(Abandoned::MidFunction(fast)), steps);
            self.code.bare(Code::Retnq);
        }
        for detour in std::mem::take(&mut self.detours) {
            self.code.bind(detour.start);
            match detour.abandoned {
                Some(Abandoned::AtEntry(fast)) => fast.restore(&mut self.code),
                Some(Abandoned::MidFunction(fast)) => fast.restore(&mut self.code),
                None => {}
            }
            self.before(detour.steps);
            self.code.jump(detour.back);
        }
        self.steps.finish(&mut self.code);
        self.code.finish()
    }

    fn detour(&mut self, start: Label, abandoned: Option<Abandoned<'a>>, steps: &'a [Step]) {
        let back = self.code.label();
        self.code.bind(back);
        self.detours.push(Detour { start, abandoned, steps, back });
    }
}
