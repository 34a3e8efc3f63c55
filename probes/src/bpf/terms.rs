//! The code of terms.

use abi::event::Source;

use super::code::{Code, Helper, Label, Operand, Place, Value, values};
use super::layout::{
    CALL, CALLER, IS_UNSURE, LOADED, OWN_IDS, REMEMBERED, SPAN, START, TEMPORARIES, WINDOW, WINDOW_BYTES,
};
use super::registers::{self, ARGUMENTS, CONTEXT, RBP, RSP};
use super::routines::{built_ins, calls, files, memory, ring, stack, text, timing};
use super::{Hook, Realm, View};
use crate::sites::steps::Return;
use crate::{Fetch, Integer, Operator, Subject, Term};

/// Where a probe stands.
#[derive(Clone)]
pub struct Site<'a> {
    /// The kernel's copy of them.
    pub registers: Place,
    pub view: &'a View,
    /// What the loader added to the module's addresses.
    pub bias: Value,
    /// Tells the module's functions from those of others.
    pub module: u64,
    /// What its call was remembered with.
    pub kept: &'a [Term],
    /// What a watchpoint is on.
    pub variable: Option<Term>,
}

/// Evaluates terms at a site. A result lasts until the next one that is asked for at its level or a lower one.
pub struct Evaluator<'a, 'b, 'c> {
    pub code: &'a mut Code<'c>,
    pub site: &'b Site<'b>,
    /// Where to go if a condition does not hold or an address cannot be read.
    pub skip: Label,
}

impl Site<'_> {
    /// Tells a function's calls from those of all others.
    pub fn key(&self, key: u64) -> u64 {
        self.module << 48 ^ key
    }

    /// A thread makes one system call at a time, so all can have one key, and many sites the same code.
    pub fn key_of(&self, returning: &Return) -> u64 {
        if returning.is_of_system_call() { 0 } else { self.key(returning.key) }
    }
}

impl Evaluator<'_, '_, '_> {
    pub fn require(&mut self, condition: &Term) {
        self.branch(condition, false, self.skip, 0);
    }

    /// Jumps if the truth of a term is `truth`.
    fn branch(&mut self, term: &Term, truth: bool, to: Label, level: usize) {
        let value = match *term {
            Term::Binary(operator @ (Operator::And | Operator::Or), _, ref left, ref right) => {
                let (decisive, past) = (operator == Operator::Or, self.code.label());
                self.branch(left, decisive, if decisive == truth { to } else { past }, level);
                self.branch(right, truth, to, level);
                return self.code.bind(past);
            }
            _ => self.compute(term, level),
        };
        if truth { self.code.jump_if(value, to) } else { self.code.jump_unless(value, to) }
    }

    /// A constant, or the read of a place.
    pub fn evaluate(&mut self, term: &Term, level: usize) -> Value {
        match self.compute(term, level) {
            simple @ (Value::Constant(_) | Value::Read(_)) if simple != LOADED.into() => simple,
            value => {
                self.code.set(TEMPORARIES.word(level), value);
                TEMPORARIES.word(level).into()
            }
        }
    }

    /// A value that must be used at once.
    fn compute(&mut self, term: &Term, level: usize) -> Value {
        let into = TEMPORARIES.word(level);
        match term {
            &Term::Constant(number) => number.into(),
            &Term::Fetch(fetch) => self.fetch(fetch, level),
            Term::OnEntry(inner) => {
                let slot =
                    self.site.kept.iter().position(|kept| kept == &**inner).expect("a return keeps what it needs");
                CALL.word(REMEMBERED + slot).into()
            }
            &Term::Address(address) => self.site.bias.clone() + address,
            // Only a comparison has one, and that does not ask for its address.
            Term::Text(_) => 0.into(),
            Term::Narrow(inner, ty) if matches!(**inner, Term::Binary(..)) => narrow(self.evaluate(inner, level), *ty),
            Term::Narrow(inner, ty) => narrow(self.compute(inner, level), *ty),
            Term::Load(address, ty) => {
                let (address, skip) = (self.compute(address, level), self.skip);
                self.code.block(|code, _| {
                    let failure = code.call(memory::load, values![address, u64::from(ty.bytes)]);
                    code.jump_if(failure, skip);
                });
                narrow(LOADED.into(), *ty)
            }
            Term::Routine(routine, operands) => {
                self.nested(|inner| inner.routine(routine, operands, level));
                into.into()
            }
            Term::Binary(Operator::And | Operator::Or, ..) => {
                let [fails, done] = [(); 2].map(|()| self.code.label());
                self.branch(term, false, fails, level);
                self.code.set(into, 1);
                self.code.jump(done);
                self.code.bind(fails);
                self.code.set(into, 0);
                self.code.bind(done);
                into.into()
            }
            &Term::Binary(operator, signed, ref left, ref right) => {
                // A test takes a register more than its operands do.
                let is_plain =
                    matches!(**right, Term::Constant(_)) && !matches!(**left, Term::Binary(it, ..) if it.is_test());
                let left = if is_plain { self.compute(left, level) } else { self.evaluate(left, level) };
                let right = self.evaluate(right, level + 1);
                self.binary(operator, signed, [left, right], level)
            }
        }
    }

    /// Frees what it keeps on the stack.
    pub fn nested(&mut self, inside: impl FnOnce(&mut Evaluator)) {
        let (site, skip) = (self.site, self.skip);
        self.code.block(|code, _| inside(&mut Evaluator { code, site, skip }));
    }

    fn binary(&mut self, operator: Operator, signed: bool, [left, right]: [Value; 2], level: usize) -> Value {
        match operator {
            Operator::ShiftLeft | Operator::ShiftRight => left.with(operator, signed, right & 63),
            Operator::Divide | Operator::Remainder => {
                let [dividend, divisor, is_negative] = [0, 1, 2].map(|index| TEMPORARIES.word(level + index));
                self.code.set_all(dividend, [left, right, 0.into()]);
                self.code.jump_unless(divisor, self.skip);
                // Only newer kernels can divide signed numbers.
                for (operand, decides_sign) in [(dividend, true), (divisor, operator == Operator::Divide)] {
                    self.code.when(Value::from(u64::from(signed)).and(operand.negative()), |code| {
                        code.set(operand, Value::from(0) - operand);
                        code.set(is_negative, is_negative ^ if decides_sign { u64::MAX } else { 0 });
                    });
                }
                (dividend.with(operator, false, divisor) ^ is_negative) - is_negative
            }
            _ => left.with(operator, signed, right),
        }
    }

    pub fn register(&mut self, number: u16, level: usize) -> Value {
        match self.site.view.registers.iter().find(|&&(changed, _)| changed == number) {
            Some((_, term)) => {
                let site = Site { view: &View::default(), ..self.site.clone() };
                Evaluator { code: self.code, site: &site, skip: self.skip }.evaluate(term, level)
            }
            None => registers::saved(self.site.registers, number).into(),
        }
    }

    fn fetch(&mut self, fetch: Fetch, level: usize) -> Value {
        let on_stack = |words: usize| {
            let address = Term::from(Fetch::Register(RSP)).with(Operator::Add, Term::Constant(8 * words as u64));
            Term::Load(Box::new(address), Integer::WORD)
        };
        match (fetch, self.code.hook) {
            (Fetch::Argument(index), Hook::Tracepoint) => CONTEXT.word(index.into()).into(),
            (Fetch::ReturnAddress, Hook::Tracepoint) => 0.into(),
            (Fetch::ReturnAddress, Hook::KernelReturn) => CALL.word(CALLER).into(),
            (Fetch::Result, Hook::KernelReturn) => {
                self.code.run(Helper::FunctionResult, values![CONTEXT.address(), TEMPORARIES.word(level).address()]);
                TEMPORARIES.word(level).into()
            }
            (Fetch::SystemCallNumber, Hook::SystemCall) => registers::system_call_number(self.site.registers).into(),
            (Fetch::Argument(index), _) if let Some(later) = usize::from(index).checked_sub(ARGUMENTS.len()) => {
                self.evaluate(&on_stack(1 + later), level)
            }
            (Fetch::ReturnAddress, _) => self.evaluate(&on_stack(0), level),
            (Fetch::Word(number, offset), _) => {
                let address = Term::from(Fetch::Register(number)).with(Operator::Add, Term::Constant(offset as u64));
                self.evaluate(&Term::Load(Box::new(address), Integer::WORD), level)
            }
            (Fetch::AccessEnd, _) => registers::instruction_pointer(self.site.registers).into(),
            (Fetch::Accessed, _) => self.evaluate(self.site.variable.as_ref().expect("it is a watchpoint"), level),
            _ => self.register(registers::of(fetch), level),
        }
    }

    /// Sets the frame from which the program's stack is walked. In the kernel that is where the thread came in.
    pub fn start_stack(&mut self, caller: &Term, is_at_boundary: bool, level: usize) {
        self.code.set(WINDOW_BYTES, 0);
        if self.code.realm() == Realm::Kernel {
            return self.code.block(|code, _| {
                let task = code.helper(Helper::TypedTask, []);
                let all = code.helper(Helper::UserRegisters, values![task]).field(0);
                let [stack, frame] = [RSP, RBP].map(|number| registers::saved(all, number));
                code.set_all(START, values![registers::instruction_pointer(all) - 1, stack, frame]);
                code.when(registers::are_of_program(all).is(0), |code| code.set(START.word(1), 0));
            });
        }
        let caller = if *caller == Fetch::ReturnAddress.into() {
            let (stack, skip) = (self.register(RSP, level), self.skip);
            self.code.block(|code, _| {
                let failure = code.call(stack::move_window, [stack]);
                code.jump_if(failure, skip);
            });
            WINDOW.into()
        } else {
            self.evaluate(caller, level)
        };
        self.code.set(START, caller - 1);
        let stack = self.register(RSP, level);
        self.code.set(START.word(1), stack + 8 * u64::from(is_at_boundary));
        let frame = self.register(RBP, level);
        self.code.set(START.word(2), frame);
    }

    fn routine(&mut self, routine: &str, operands: &[Term], level: usize) {
        let constant = |index: usize| if let Term::Constant(number) = operands[index] { number } else { 0 };
        let result: Value = match routine {
            "tid" => OWN_IDS.bytes(0, 4).into(),
            "pid" => OWN_IDS.bytes(4, 4).into(),
            "now" => self.now(),
            "span" => SPAN.word(constant(0) as usize).into(),
            "start_timer" | "end_wait" | "end_hold" => {
                let values: Vec<_> =
                    operands[1..].iter().zip(level..).map(|(term, at)| self.evaluate(term, at)).collect();
                timing::call(self.code, routine, (constant(0) << 32).into(), &values).into()
            }
            "same_text" => self.same_text(&operands[..2], constant(2), level),
            "in_signal_handler" => {
                self.start_stack(&operands[0], constant(1) != 0, level);
                self.code.call(built_ins::in_signal_handler, []).into()
            }
            "depth" => {
                let (target, is_at_boundary) = (constant(0), constant(2) != 0);
                let open = calls::open_count(self.code, target);
                if self.code.environment.plan.targets()[target as usize].subject == Subject::KernelFunction {
                    open.into()
                } else {
                    self.start_stack(&operands[1], is_at_boundary, level);
                    let has_own = is_at_boundary && self.code.hook == Hook::Uprobe;
                    let own = if has_own {
                        registers::instruction_pointer(self.site.registers).into()
                    } else {
                        Value::from(0)
                    };
                    self.code.call(calls::depth, values![target, open, own]).into()
                }
            }
            "is_remembered" => {
                let Term::Address(key) = operands[0] else { unreachable!("a key is an address") };
                let (at, caller) = (self.register(RSP, level), self.fetch(Fetch::ReturnAddress, level + 1));
                self.code.call(calls::is_remembered, values![at, self.site.key(key), caller]).into()
            }
            _ => {
                let values: Vec<_> = operands.iter().zip(level..).map(|(term, at)| self.evaluate(term, at)).collect();
                let (code, first) = (&mut *self.code, || values[0].clone());
                match routine {
                    "threads_at_fork" => code.call(built_ins::threads_at_fork, []),
                    "errno" => code.call(built_ins::errno, []),
                    "is_within" => code.call(built_ins::is_within, [first(), values[1].clone()]),
                    "file_id" => code.call(built_ins::file_id, [first()]),
                    "file_lock" => code.call(files::file_lock, [first(), values[1].clone(), values[2].clone()]),
                    "holding_any" => code.call(built_ins::holding_any, []),
                    "holding_lock" => code.call(built_ins::holding_lock, [first()]),
                    "holding_kind" => code.call(built_ins::holding_kind, [first()]),
                    "holding_within" => code.call(built_ins::holding_within, [first()]),
                    _ => unreachable!("`{routine}` was not refused"),
                }
                .into()
            }
        };
        self.code.set(TEMPORARIES.word(level), result);
        let skip = self.skip;
        self.code.when(IS_UNSURE, |code| {
            code.set(IS_UNSURE, 0);
            ring::count_loss(code);
            code.jump(skip);
        });
    }

    /// Nanoseconds since the run began.
    pub fn now(&mut self) -> Value {
        self.code.helper(Helper::Clock, []) - self.code.environment.epoch
    }

    fn same_text(&mut self, sides: &[Term], sources: u64, level: usize) -> Value {
        let mut sides: Vec<_> = sides.iter().zip([sources, sources >> Source::BITS].map(Source::decode)).collect();
        sides.sort_by_key(|(term, _)| matches!(term, Term::Text(_)));
        // Evaluating one side may compare other strings.
        let words: Vec<_> = sides.iter().zip(level..).map(|((term, _), at)| self.evaluate(term, at)).collect();
        for (side, (&(term, source), word)) in (0..).zip(sides.iter().zip(words)) {
            let failure = match term {
                Term::Text(known) => text::write_known(self.code, known),
                _ => text::read(self.code, side, source, word),
            };
            self.code.set(IS_UNSURE, IS_UNSURE | failure);
        }
        self.code.call(text::differ, []).is(0)
    }
}

fn narrow(value: Value, ty: Integer) -> Value {
    if ty.bytes == 8 { value } else { value.narrow(8 * u64::from(ty.bytes), ty.signed) }
}
