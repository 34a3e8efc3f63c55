//! Code for terms. It leaves the value in `rax`, and may change `rcx` and `rdx`, or inside a frame any register.

use iced_x86::Register::{AL, AX, CL, EAX, EDX, R8, R9, R10, RAX, RCX, RDI, RDX, RSI, RSP, XMM0};
use iced_x86::{Code, Instruction, Register};
use language::expression::Operator;
use language::pointcut::Integer;

use super::assembler::{Assembler, Label, Place, at};
use super::frame::{self, ARGUMENTS};
use crate::bpf::registers::FLAGS;
use crate::{Fetch, Term};

/// Where a routine takes its operands, after the registers.
const OPERANDS: [Register; 4] = [RSI, RDX, RCX, R8];
const SYSTEM_CALL_ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, R10, R8, R9];
pub const BY_DWARF: [Register; 16] = {
    use Register::{R11, R12, R13, R14, R15, RBP, RBX};
    [RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15]
};
/// What code outside a frame pushes first.
pub const SCRATCH: [Register; 3] = [RAX, RCX, RDX];

pub struct Evaluator<'a> {
    pub code: &'a mut Assembler,
    /// At a return, the terms that were kept, by slot.
    pub kept: &'a [Term],
    /// Where to go if the moment is left out. The stack may have values on it then.
    pub skip: Label,
    /// Outside a frame, how many words are on the stack, from [`SCRATCH`] on.
    pub pushed: Option<usize>,
}

/// Whether a term can be evaluated outside a frame.
pub fn is_light(term: &Term) -> bool {
    let is_light_itself = match term {
        Term::Fetch(Fetch::Argument(index)) => usize::from(*index) < ARGUMENTS.len(),
        Term::Binary(Operator::Divide | Operator::Remainder, _, _, right) => is_safe_divisor(right),
        Term::Constant(_) | Term::Address(_) | Term::Narrow(..) | Term::Binary(..) => true,
        _ => matches!(term, Term::Fetch(Fetch::Result | Fetch::ReturnAddress)),
    };
    is_light_itself && term.operands().into_iter().all(is_light)
}

/// The processor traps on a divisor of 0, and on the least number over -1.
fn is_safe_divisor(term: &Term) -> bool {
    matches!(term, Term::Constant(divisor) if ![0, u64::MAX].contains(divisor))
}

impl Evaluator<'_> {
    pub fn require(&mut self, condition: &Term) {
        self.evaluate(condition);
        self.branch_on(RAX, Code::Je_rel32_64, self.skip);
    }

    pub fn evaluate(&mut self, term: &Term) {
        match term {
            Term::Constant(value) => self.code.load_constant(RAX, *value),
            Term::Address(address) => self.code.load_place(RAX, Place::Module(*address)),
            Term::Text(text) => self.code.load_text(RAX, text),
            Term::Fetch(fetch) => self.fetch(*fetch),
            Term::OnEntry(inner) => {
                let slot = self.kept.iter().position(|kept| kept == &**inner).expect("a return keeps what it needs");
                self.code.load(RAX, frame::remembered(slot));
            }
            Term::Narrow(inner, integer) => {
                self.evaluate(inner);
                self.narrow(*integer);
            }
            Term::Load(address, integer) => {
                self.call("load", &[address, &Term::Constant(integer.bytes.into())]);
                self.branch_on(RDX, Code::Je_rel32_64, self.skip);
                self.narrow(*integer);
            }
            Term::Routine(routine, operands) => self.call(routine, &operands.iter().collect::<Vec<_>>()),
            Term::Binary(operator @ (Operator::And | Operator::Or), _, left, right) => {
                let decided = self.code.label();
                self.evaluate(left);
                let branch = if *operator == Operator::And { Code::Je_rel32_64 } else { Code::Jne_rel32_64 };
                self.branch_on(RAX, branch, decided);
                self.evaluate(right);
                self.code.bind(decided);
                self.code.load_constant(RCX, 0);
                self.compare(Code::Setne_rm8);
            }
            Term::Binary(operator, signed, left, right) => {
                self.evaluate_all(&[left, right], &[RAX, RCX]);
                if matches!(operator, Operator::Divide | Operator::Remainder) && !is_safe_divisor(right) {
                    self.check_divisor(*signed);
                }
                self.apply(*operator, *signed);
            }
        }
    }

    /// Calls a routine of the runtime with the saved registers and these operands.
    pub fn call(&mut self, routine: &str, operands: &[&Term]) {
        self.evaluate_all(operands, &OPERANDS);
        frame::call_runtime(self.code, routine);
    }

    /// Only the first register may be `rax`.
    fn evaluate_all(&mut self, terms: &[&Term], registers: &[Register]) {
        let pairs = || terms.iter().copied().zip(registers.iter().copied());
        let computed: Vec<_> = pairs().filter(|(term, _)| !matches!(term, Term::Constant(_))).collect();
        for (index, &(term, register)) in computed.iter().enumerate() {
            self.evaluate(term);
            if index + 1 < computed.len() {
                // Twice, as calls need an aligned stack.
                (0..2).for_each(|_| self.code.add(Instruction::with1(Code::Push_r64, RAX)));
                self.pushed = self.pushed.map(|pushed| pushed + 2);
            } else if register != RAX {
                self.code.copy(register, RAX);
            }
        }
        for &(_, register) in computed.iter().rev().skip(1) {
            (0..2).for_each(|_| self.code.add(Instruction::with1(Code::Pop_r64, register)));
            self.pushed = self.pushed.map(|pushed| pushed - 2);
        }
        for (term, register) in pairs() {
            if let Term::Constant(value) = term {
                self.code.load_constant(register, *value);
            }
        }
    }

    fn fetch(&mut self, fetch: Fetch) {
        const FIRST_VECTOR: u16 = 17;
        match fetch {
            Fetch::Argument(index) => match ARGUMENTS.get(usize::from(index)) {
                Some(&register) => self.register(register),
                None => {
                    let offset = Term::Constant(8 * (u64::from(index) + 1 - ARGUMENTS.len() as u64));
                    let address = Term::Fetch(Fetch::Register(7)).with(Operator::Add, offset);
                    self.evaluate(&Term::Load(Box::new(address), Integer::WORD));
                }
            },
            Fetch::FloatArgument(index) => self.register(XMM0 + u32::from(index)),
            Fetch::FloatResult => self.register(XMM0),
            Fetch::Result | Fetch::SystemCallNumber => self.register(RAX),
            Fetch::SystemCallArgument(index) => self.register(SYSTEM_CALL_ARGUMENTS[usize::from(index)]),
            Fetch::Register(number) if let Some(&register) = BY_DWARF.get(usize::from(number)) => {
                self.register(register)
            }
            Fetch::Register(number @ FIRST_VECTOR..33) => self.register(XMM0 + u32::from(number - FIRST_VECTOR)),
            Fetch::Register(FLAGS) => frame::load_low_flags(self.code),
            Fetch::Word(number, offset) => {
                self.fetch(Fetch::Register(number));
                self.code.load(RAX, at(RAX, offset.into()));
            }
            Fetch::Register(_) => self.code.jump(self.skip),
            Fetch::ReturnAddress => {
                self.register(RSP);
                self.code.load(RAX, at(RAX, 0));
            }
            Fetch::AccessEnd => self.code.load(RAX, frame::above(0)),
            Fetch::Accessed => self.code.load(RAX, frame::above(1)),
        }
    }

    /// The program's value of a register.
    fn register(&mut self, register: Register) {
        let Some(pushed) = self.pushed else { return frame::load_saved(self.code, register) };
        match SCRATCH.iter().position(|&scratch| scratch == register) {
            Some(index) => self.code.load(RAX, at(RSP, 8 * (pushed - 1 - index) as i64)),
            None if register == RSP => self.code.load_address(RAX, at(RSP, 8 * pushed as i64)),
            None => self.code.copy(RAX, register),
        }
    }

    fn narrow(&mut self, integer: Integer) {
        let (code, to, from) = match (integer.bytes, integer.signed) {
            (1, false) => (Code::Movzx_r32_rm8, EAX, AL),
            (1, true) => (Code::Movsx_r64_rm8, RAX, AL),
            (2, false) => (Code::Movzx_r32_rm16, EAX, AX),
            (2, true) => (Code::Movsx_r64_rm16, RAX, AX),
            (4, false) => (Code::Mov_r32_rm32, EAX, EAX),
            (4, true) => (Code::Movsxd_r64_rm32, RAX, EAX),
            _ => return,
        };
        self.code.add(Instruction::with2(code, to, from));
    }

    /// `rax = rax OPERATOR rcx`
    fn apply(&mut self, operator: Operator, signed: bool) {
        let pick = |if_signed, otherwise| if signed { if_signed } else { otherwise };
        let (code, operand) = match operator {
            Operator::Add => (Code::Add_r64_rm64, RCX),
            Operator::Subtract => (Code::Sub_r64_rm64, RCX),
            Operator::Multiply => (Code::Imul_r64_rm64, RCX),
            Operator::BitAnd | Operator::And => (Code::And_r64_rm64, RCX),
            Operator::BitOr | Operator::Or => (Code::Or_r64_rm64, RCX),
            Operator::BitXor => (Code::Xor_r64_rm64, RCX),
            Operator::ShiftLeft => (Code::Shl_rm64_CL, CL),
            Operator::ShiftRight => (pick(Code::Sar_rm64_CL, Code::Shr_rm64_CL), CL),
            Operator::Equal => return self.compare(Code::Sete_rm8),
            Operator::NotEqual => return self.compare(Code::Setne_rm8),
            Operator::Less => return self.compare(pick(Code::Setl_rm8, Code::Setb_rm8)),
            Operator::LessOrEqual => return self.compare(pick(Code::Setle_rm8, Code::Setbe_rm8)),
            Operator::Divide => return self.divide(signed),
            Operator::Remainder => {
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

    fn check_divisor(&mut self, signed: bool) {
        self.branch_on(RCX, Code::Je_rel32_64, self.skip);
        if signed {
            let ordinary = self.code.label();
            self.code.add(Instruction::with2(Code::Cmp_rm64_imm8, RCX, -1));
            self.code.branch(Code::Jne_rel32_64, ordinary);
            [RAX, RCX].into_iter().for_each(|register| self.code.add(Instruction::with1(Code::Neg_rm64, register)));
            self.code.bind(ordinary);
        }
    }

    /// Leaves the remainder in `rdx`.
    fn divide(&mut self, signed: bool) {
        if signed {
            self.code.bare(Code::Cqo);
        } else {
            self.code.load_constant(EDX, 0);
        }
        self.code.add(Instruction::with1(if signed { Code::Idiv_rm64 } else { Code::Div_rm64 }, RCX));
    }

    pub fn branch_on(&mut self, register: Register, branch: Code, label: Label) {
        self.code.add(Instruction::with2(Code::Test_rm64_r64, register, register));
        self.code.branch(branch, label);
    }
}
