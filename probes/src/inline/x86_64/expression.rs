//! Code for the expressions of pointcuts. It runs inside a frame, and leaves the value in `rax`.

use iced_x86::Register::{AL, AX, CL, EAX, EDX, RAX, RCX, RDX, RSI, RSP};
use iced_x86::{Code, Instruction, Register};
use language::pointcut::{Expression, Integer, Operator};

use super::assembler::{Assembler, Label, at};
use super::frame::{self, ARGUMENTS};

pub struct Evaluator<'a> {
    pub code: &'a mut Assembler,
    /// At a return, the arguments that were kept, by slot.
    pub kept: Option<&'a [u8]>,
    /// Where to go if the moment is left out. The stack may have values on it then.
    pub skip: Label,
}

impl Evaluator<'_> {
    pub fn require(&mut self, condition: &Expression) {
        self.evaluate(condition);
        self.branch_on(RAX, Code::Je_rel32_64, self.skip);
    }

    pub fn evaluate(&mut self, expression: &Expression) {
        match expression {
            Expression::Constant(value) => self.code.load_constant(RAX, *value),
            Expression::Result => self.code.load(RAX, frame::saved(RAX)),
            Expression::Argument(index) => self.argument(*index),
            Expression::Narrow(inner, integer) => {
                self.evaluate(inner);
                self.narrow(*integer);
            }
            Expression::Load(address, integer) => {
                self.evaluate(address);
                self.load(*integer);
            }
            Expression::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                let decided = self.code.label();
                self.evaluate(left);
                self.branch_on(
                    RAX,
                    if *operator == Operator::And { Code::Je_rel32_64 } else { Code::Jne_rel32_64 },
                    decided,
                );
                self.evaluate(right);
                self.code.bind(decided);
                self.code.load_constant(RCX, 0);
                self.compare(Code::Setne_rm8);
            }
            Expression::Binary(operator, left, right) => {
                self.evaluate(left);
                self.keeping_rax(|this| {
                    this.evaluate(right);
                    this.code.copy(RCX, RAX);
                });
                self.apply(*operator);
            }
        }
    }

    fn argument(&mut self, index: u8) {
        let slot = self.kept.and_then(|kept| kept.iter().position(|&argument| argument == index));
        match (slot, ARGUMENTS.get(usize::from(index))) {
            (Some(slot), _) => self.code.load(RAX, frame::remembered(slot)),
            (None, Some(&register)) => self.code.load(RAX, frame::saved(register)),
            (None, None) => {
                self.code.load(RAX, frame::saved(RSP));
                self.code.load_address(RAX, at(RAX, 8 * (i64::from(index) + 1 - ARGUMENTS.len() as i64)));
                self.load(Integer::WORD);
            }
        }
    }

    /// Pushes twice, as calls need an aligned stack.
    fn keeping_rax(&mut self, inside: impl FnOnce(&mut Self)) {
        (0..2).for_each(|_| self.code.add(Instruction::with1(Code::Push_r64, RAX)));
        inside(self);
        (0..2).for_each(|_| self.code.add(Instruction::with1(Code::Pop_r64, RAX)));
    }

    fn load(&mut self, integer: Integer) {
        self.keeping_rax(|this| {
            this.code.copy(RSI, RAX);
            this.code.load_constant(RDX, integer.bytes.into());
            frame::call_runtime(this.code, "can_read");
            frame::require_true(this.code, this.skip);
        });
        let (code, to, _) = extension(integer);
        self.code.add(Instruction::with2(code, to, at(RAX, 0)));
    }

    fn narrow(&mut self, integer: Integer) {
        let (code, to, from) = extension(integer);
        self.code.add(Instruction::with2(code, to, from));
    }

    /// `rax = rax OPERATOR rcx`
    fn apply(&mut self, operator: Operator) {
        let pick = |signed, if_signed, otherwise| if signed { if_signed } else { otherwise };
        let (code, operand) = match operator {
            Operator::Add => (Code::Add_r64_rm64, RCX),
            Operator::Subtract => (Code::Sub_r64_rm64, RCX),
            Operator::Multiply => (Code::Imul_r64_rm64, RCX),
            Operator::BitAnd | Operator::And => (Code::And_r64_rm64, RCX),
            Operator::BitOr | Operator::Or => (Code::Or_r64_rm64, RCX),
            Operator::BitXor => (Code::Xor_r64_rm64, RCX),
            Operator::ShiftLeft => (Code::Shl_rm64_CL, CL),
            Operator::ShiftRight { signed } => (pick(signed, Code::Sar_rm64_CL, Code::Shr_rm64_CL), CL),
            Operator::Equal => return self.compare(Code::Sete_rm8),
            Operator::NotEqual => return self.compare(Code::Setne_rm8),
            Operator::Less { signed } => return self.compare(pick(signed, Code::Setl_rm8, Code::Setb_rm8)),
            Operator::LessOrEqual { signed } => return self.compare(pick(signed, Code::Setle_rm8, Code::Setbe_rm8)),
            Operator::Divide { signed } => return self.divide(signed),
            Operator::Remainder { signed } => {
                self.divide(signed);
                (Code::Mov_r64_rm64, RDX)
            }
        };
        self.code.add(Instruction::with2(code, RAX, operand));
    }

    fn compare(&mut self, set: Code) {
        self.code.add(Instruction::with2(Code::Cmp_r64_rm64, RAX, RCX));
        self.code.add(Instruction::with1(set, AL));
        self.narrow(Integer { bytes: 1, signed: false });
    }

    /// Leaves the remainder in `rdx`. The processor traps on a divisor of 0, and on the least number over -1.
    fn divide(&mut self, signed: bool) {
        self.branch_on(RCX, Code::Je_rel32_64, self.skip);
        if signed {
            let ordinary = self.code.label();
            self.code.add(Instruction::with2(Code::Cmp_rm64_imm8, RCX, -1));
            self.code.branch(Code::Jne_rel32_64, ordinary);
            [RAX, RCX].into_iter().for_each(|register| self.code.add(Instruction::with1(Code::Neg_rm64, register)));
            self.code.bind(ordinary);
            self.code.bare(Code::Cqo);
        } else {
            self.code.load_constant(EDX, 0);
        }
        self.code.add(Instruction::with1(if signed { Code::Idiv_rm64 } else { Code::Div_rm64 }, RCX));
    }

    fn branch_on(&mut self, register: Register, branch: Code, label: Label) {
        self.code.add(Instruction::with2(Code::Test_rm64_r64, register, register));
        self.code.branch(branch, label);
    }
}

/// The instruction that extends a value of a type to all of `rax`, with its destination and its source in `rax`.
fn extension(integer: Integer) -> (Code, Register, Register) {
    match (integer.bytes, integer.signed) {
        (1, false) => (Code::Movzx_r32_rm8, EAX, AL),
        (1, true) => (Code::Movsx_r64_rm8, RAX, AL),
        (2, false) => (Code::Movzx_r32_rm16, EAX, AX),
        (2, true) => (Code::Movsx_r64_rm16, RAX, AX),
        (4, false) => (Code::Mov_r32_rm32, EAX, EAX),
        (4, true) => (Code::Movsxd_r64_rm32, RAX, EAX),
        _ => (Code::Mov_r64_rm64, RAX, RAX),
    }
}
