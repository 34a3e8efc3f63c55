//! Takes a path back over one instruction.

use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::body::Body;
use super::path::{Path, Root};
use crate::Module;

/// A lock is seldom further from a variable, and a loop down a list would go on for ever.
const MOST_LOADS: usize = 5;
/// Unoptimised code loads a pointer anew just before each use, so two copies of it meet within this many instructions.
const NEARBY: usize = 6;
const CALLEE_SAVED: [Register; 7] =
    [Register::RBX, Register::RBP, Register::RSP, Register::R12, Register::R13, Register::R14, Register::R15];

impl Body {
    /// What a path that holds after an instruction may have been before it. It is empty if the trace is lost.
    pub fn step_back(&self, module: &Module, at: usize, path: &Path) -> Vec<Path> {
        let mut earlier = self.across_store(module, at, path).unwrap_or_else(|| self.across_write(module, at, path));
        earlier.retain(|path| path.loads() <= MOST_LOADS);
        earlier
    }

    fn across_write(&self, module: &Module, at: usize, path: &Path) -> Vec<Path> {
        let instruction = &self.code[at];
        match path.root {
            Root::Register(register) if self.is_call(at) => {
                Vec::from_iter(CALLEE_SAVED.contains(&register).then(|| path.clone()))
            }
            Root::Register(register) if writes(instruction, register) => {
                let sources = sources(instruction, register).into_iter();
                sources.map(|source| path.rebased(0, self.framed(module, at, source))).collect()
            }
            _ => vec![path.clone()],
        }
    }

    /// `None` unless the instruction stores a word that the path loads.
    fn across_store(&self, module: &Module, at: usize, path: &Path) -> Option<Vec<Path>> {
        let store = &self.code[at];
        if path.loads() == 0 || store.mnemonic() != Mnemonic::Mov || store.op0_kind() != OpKind::Memory {
            return None;
        }
        let target = self.framed(module, at, Path::of_operand(store).pop()?);
        let load = (0..path.loads()).find(|&load| self.are_equal(module, at, &target, path.address_of_load(load)))?;
        let source = Some(store.op1_register()).filter(|it| store.op1_kind() == OpKind::Register && it.is_gpr64());
        let source = source.map(|register| self.framed(module, at, Path::register(register)));
        Some(Vec::from_iter(source.map(|source| path.rebased(load + 1, source))))
    }

    fn are_equal(&self, module: &Module, at: usize, one: &Path, other: Path) -> bool {
        self.side_by_side(module, at, [one.clone(), other]).any(|[one, other]| one == other)
    }

    /// As [`Path::beyond`]. The two may also be recent copies of one register, of which debug information knows only one.
    pub fn beyond(&self, module: &Module, at: usize, path: &Path, start: Path) -> Option<Vec<i64>> {
        self.side_by_side(module, at, [path.clone(), start]).find_map(|[path, start]| path.beyond(&start))
    }

    /// Two paths before an instruction, and then before each of a few that must lead to it.
    fn side_by_side(&self, module: &Module, at: usize, pair: [Path; 2]) -> impl Iterator<Item = [Path; 2]> {
        let earlier = move |(at, pair): &(usize, [Path; 2])| {
            let [previous] = self.predecessors(*at)[..] else { return None };
            let [one, other] = pair.each_ref().map(|path| self.across_write(module, previous, path).pop());
            Some((previous, [one?, other?]))
        };
        std::iter::successors(Some((at, pair)), earlier).take(NEARBY + 1).map(|(_, pair)| pair)
    }
}

fn writes(instruction: &Instruction, register: Register) -> bool {
    let mut factory = InstructionInfoFactory::new();
    let mut used = factory.info(instruction).used_registers().iter();
    used.any(|it| {
        it.register().full_register() == register && !matches!(it.access(), OpAccess::Read | OpAccess::CondRead)
    })
}

/// What an instruction may leave in a register. Of two that are added, either may be the pointer.
fn sources(instruction: &Instruction, register: Register) -> Vec<Path> {
    use Mnemonic::{Add, Cmova, Cmovae, Cmovb, Cmovbe, Cmove, Cmovg, Cmovge, Cmovl, Cmovle, Cmovne, Lea, Mov, Sub};
    let own = Path::register(register);
    let constant = instruction.try_immediate(1).ok().filter(|_| instruction.op_count() == 2).map(|it| it as i64);
    let operand = || match instruction.op1_kind() {
        OpKind::Register => vec![Path::register(instruction.op1_register())],
        _ => Path::of_operand(instruction).into_iter().map(Path::loaded).collect(),
    };
    match (instruction.mnemonic(), constant) {
        // Code that is not position-independent has addresses as constants of 32 bits.
        (Mov, Some(address)) => vec![Path::new(Root::Module, address)],
        _ if instruction.op0_register() != register => Vec::new(),
        (Add, Some(offset)) => vec![own.plus(offset)],
        (Sub, Some(offset)) => vec![own.plus(offset.wrapping_neg())],
        (Lea, _) => Path::of_operand(instruction),
        (Mov, _) => operand(),
        (Add | Cmova | Cmovae | Cmovb | Cmovbe | Cmove | Cmovne | Cmovg | Cmovge | Cmovl | Cmovle, _) => {
            [vec![own], operand()].concat()
        }
        _ => Vec::new(),
    }
}
