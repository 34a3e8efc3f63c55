//! The instructions of one function, and those for values and branches.

use foldhash::HashMap;

use super::{Base, Code, Place, Value};
use crate::Operator;
use crate::bpf::Map;

/// A program's context in its main function, and the frame of its maker in a callback.
pub(super) const OUTER: u8 = 7;
pub(super) const THREAD: u8 = 6;
pub(super) const WORK: u8 = 8;
pub(super) const FRAME: u8 = 10;
/// Those that an expression may use. A helper's arguments come first.
pub(super) const FREE: [u8; 7] = [1, 2, 3, 4, 5, 0, 9];

pub(super) const MOVE: u8 = 0xb7;
pub(super) const ADD: u8 = 0x07;
pub(super) const DIVIDE: u8 = 0x37;
pub(super) const REMAINDER: u8 = 0x97;
pub(super) const FROM_REGISTER: u8 = 0x08;
pub(super) const JUMP: u8 = 0x05;
pub(super) const CALL: u8 = 0x85;
pub(super) const EXIT: u8 = 0x95;
pub(super) const ATOMIC_ADD: u8 = 0xdb;
const LOAD_WIDE: u8 = 0x18;
const LOAD: u8 = 0x61;
const STORE: u8 = 0x63;
const PSEUDO_MAP: u8 = 1;
const PSEUDO_MAP_VALUE: u8 = 2;

pub(super) type Instruction = [u8; 8];

#[derive(Clone, Copy)]
pub struct Label(pub(super) usize);

#[derive(Default)]
pub struct Function {
    pub number: usize,
    /// A routine's. The kernel verifies such a function once, and any other wherever it is used.
    pub name: Option<&'static str>,
    pub instructions: Vec<Instruction>,
    /// The instructions that name other functions, with their numbers.
    pub references: Vec<(usize, usize)>,
    /// The jumps to each label. They go forwards.
    pub(super) jumps: Vec<Vec<usize>>,
    /// The kernel refuses code that nothing leads to.
    pub(super) is_unreachable: bool,
    pub(super) slots: usize,
    /// Where each stretch starts that may be used again, by where it leads, its instructions and its callees.
    pub(super) shared: HashMap<(usize, Vec<Instruction>, Vec<usize>), usize>,
}

impl Code<'_> {
    pub(super) fn emit(&mut self, code: u8, destination: u8, source: u8, offset: i16, immediate: i32) {
        let ([a, b], [c, d, e, f]) = (offset.to_le_bytes(), immediate.to_le_bytes());
        if !self.function.is_unreachable {
            self.function.instructions.push([code, source << 4 | destination, a, b, c, d, e, f]);
        }
    }

    pub(super) fn emit_jump(&mut self, code: u8, left: u8, right: u8, immediate: i32, to: Label) {
        if !self.function.is_unreachable {
            self.function.jumps[to.0].push(self.function.instructions.len());
        }
        self.emit(code, left, right, 0, immediate);
    }

    /// The next instruction names a function.
    pub(super) fn refer_to(&mut self, function: usize) {
        if !self.function.is_unreachable {
            self.function.references.push((self.function.instructions.len(), function));
        }
    }

    fn load_wide(&mut self, register: u8, pseudo: u8, low: i32, high: i32) {
        self.emit(LOAD_WIDE, register, pseudo, 0, low);
        self.emit(0, 0, 0, 0, high);
    }

    /// The register and offset of a place. It may use `spare`.
    pub(super) fn locate(&mut self, place: Place, spare: u8) -> (u8, i16) {
        let own = self.function.number;
        let register = match place.base {
            Base::Context => OUTER,
            Base::Thread => THREAD,
            Base::Work => WORK,
            Base::Stack(function) if function == own => FRAME,
            Base::Stack(_) => OUTER,
            Base::Pointer(function, offset) => {
                self.compute(&Place { base: Base::Stack(function), offset, bytes: 8 }.into(), &[spare]);
                spare
            }
            Base::Shared => {
                self.load_wide(spare, PSEUDO_MAP_VALUE, self.environment.descriptor(Map::Shared), place.offset);
                return (spare, 0);
            }
        };
        (register, place.offset as i16)
    }

    pub(super) fn store(&mut self, place: Place, register: u8, spare: u8) {
        let (base, offset) = self.locate(place, spare);
        self.emit(STORE | size(place), base, register, offset, 0);
    }

    /// Into the first of `free`.
    pub(super) fn compute(&mut self, value: &Value, free: &[u8]) {
        let into = free[0];
        match *value {
            Value::Constant(number) => match immediate(value) {
                Some(small) => self.emit(MOVE, into, 0, 0, small),
                None => self.load_wide(into, 0, number as i32, (number >> 32) as i32),
            },
            Value::Map(map) => self.load_wide(into, PSEUDO_MAP, self.environment.descriptor(map), 0),
            Value::Callback(function) => {
                self.refer_to(function);
                self.load_wide(into, 0, 0, 0);
            }
            Value::Read(place) => {
                let (base, offset) = self.locate(place, into);
                self.emit(LOAD | size(place), into, base, offset, 0);
            }
            Value::Address(place) => {
                let (base, offset) = self.locate(place, into);
                if base != into {
                    self.emit(MOVE | FROM_REGISTER, into, base, 0, 0);
                }
                if offset != 0 {
                    self.emit(ADD, into, 0, 0, offset.into());
                }
            }
            Value::Binary(operator, ..) if operator.is_test() => {
                let done = self.label();
                self.emit(MOVE, into, 0, 0, 0);
                self.branch_using(value, false, done, &free[1..]);
                self.emit(MOVE, into, 0, 0, 1);
                self.bind(done);
            }
            Value::Binary(operator, signed, ref left, ref right) => {
                let (form, source, immediate) = self.operands(left, right, free);
                self.emit(arithmetic(operator, signed) | form, into, source, 0, immediate);
            }
        }
    }

    /// Computes the left one into the first of `free`, and gives the fields of an instruction for the right one.
    fn operands(&mut self, left: &Value, right: &Value, free: &[u8]) -> (u8, u8, i32) {
        self.compute(left, free);
        immediate(right).map_or_else(
            || {
                self.compute(right, &free[1..]);
                (FROM_REGISTER, free[1], 0)
            },
            |immediate| (0, 0, immediate),
        )
    }

    /// Jumps if the truth of a value is `truth`.
    pub(super) fn branch_using(&mut self, value: &Value, truth: bool, to: Label, free: &[u8]) {
        match *value {
            Value::Constant(number) if (number != 0) == truth => self.jump(to),
            Value::Constant(_) => {}
            Value::Binary(operator @ (Operator::And | Operator::Or), _, ref left, ref right) => {
                let (decisive, past) = (operator == Operator::Or, self.label());
                self.branch_using(left, decisive, if decisive == truth { to } else { past }, free);
                self.branch_using(right, truth, to, free);
                self.bind(past);
            }
            Value::Binary(Operator::Equal, _, ref left, ref right) if **right == Value::Constant(0) => {
                self.branch_using(left, !truth, to, free);
            }
            Value::Binary(operator, signed, ref left, ref right) if operator.is_test() => {
                let (form, source, immediate) = self.operands(left, right, free);
                self.emit_jump(comparison(operator, signed)[usize::from(truth)] | form, free[0], source, immediate, to);
            }
            _ => {
                self.compute(value, free);
                self.emit_jump(comparison(Operator::NotEqual, false)[usize::from(truth)], free[0], 0, 0, to);
            }
        }
    }
}

fn immediate(value: &Value) -> Option<i32> {
    if let &Value::Constant(number) = value { i32::try_from(number as i64).ok() } else { None }
}

fn size(place: Place) -> u8 {
    match place.bytes {
        1 => 0x10,
        2 => 0x08,
        4 => 0x00,
        _ => 0x18,
    }
}

fn arithmetic(operator: Operator, signed: bool) -> u8 {
    match operator {
        Operator::Add => ADD,
        Operator::Subtract => 0x17,
        Operator::Multiply => 0x27,
        Operator::Divide => DIVIDE,
        Operator::BitOr => 0x47,
        Operator::BitAnd => 0x57,
        Operator::ShiftLeft => 0x67,
        Operator::ShiftRight if signed => 0xc7,
        Operator::ShiftRight => 0x77,
        Operator::Remainder => REMAINDER,
        _ => 0xa7,
    }
}

/// The jumps that are taken if it does not hold, and if it does.
fn comparison(operator: Operator, signed: bool) -> [u8; 2] {
    match (operator, signed) {
        (Operator::Equal, _) => [0x55, 0x15],
        (Operator::Less, false) => [0x35, 0xa5],
        (Operator::Less, true) => [0x75, 0xc5],
        (Operator::LessOrEqual, false) => [0x25, 0xb5],
        (Operator::LessOrEqual, true) => [0x65, 0xd5],
        _ => [0x15, 0x55],
    }
}
