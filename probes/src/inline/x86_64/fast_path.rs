//! Copies the runtime's fast paths into probes, so that a probe saves only the registers that it must.

use std::sync::LazyLock;

use abi::call::{Layout, Operation};
use iced_x86::Register::{RDI, RDX, RSI, RSP};
use iced_x86::{Code, Decoder, DecoderOptions, Instruction, InstructionInfoFactory, OpAccess, Register};

use super::assembler::{Assembler, Label, at};
use super::frame::ARGUMENTS;
use crate::inline::Image;
use crate::sites::steps::Call;
use crate::x86_64::listing::{Listing, destination, ends_flow, is_padding};
use crate::{Fetch, Term};

pub static RELEASE: LazyLock<Leaf> = LazyLock::new(|| Leaf::new("fast_release", &[RSI]));
pub static ACQUIRE: LazyLock<[Leaf; 4]> = LazyLock::new(|| {
    ["opaque", "glibc_mutex", "musl_mutex", "rwlock"]
        .map(|name| Leaf::new(&format!("fast_acquire_{name}"), &[RSI, RDX]))
});

/// A function of the runtime that takes a lock, an operation and perhaps a return address. It calls nothing, uses no
/// stack and no data of its own, and gives up with `ud2`.
pub struct Leaf {
    instructions: Vec<Instruction>,
    /// The registers that it changes, and those of its parameters after the first.
    pub changed: Vec<Register>,
    pub takes_caller: bool,
}

impl Leaf {
    pub fn new(name: &str, parameters: &[Register]) -> Self {
        let decoder = Decoder::new(64, Image::get().code_of(name), DecoderOptions::NONE);
        let instructions: Vec<_> = decoder.into_iter().collect();
        let (mut changed, mut info) = (parameters.to_vec(), InstructionInfoFactory::new());
        for instruction in instructions.iter().filter(|instruction| instruction.code() != Code::Retnq) {
            assert!(!instruction.is_ip_rel_memory_operand(), "{name} has data of its own");
            for used in
                info.info(instruction).used_registers().iter().filter(|used| !used.register().is_segment_register())
            {
                let register = used.register().full_register();
                assert!(register.is_gpr64() && register != RSP, "{name} uses {register:?}");
                if !matches!(used.access(), OpAccess::Read | OpAccess::CondRead) && !changed.contains(&register) {
                    changed.push(register);
                }
            }
        }
        Self { instructions, changed, takes_caller: parameters.contains(&RDX) }
    }

    pub fn copy_to(&self, code: &mut Assembler, give_up: Label) {
        let done = code.label();
        let label_of = |instruction: &Instruction| match instruction.code() {
            Code::Retnq => done,
            Code::Ud2 => give_up,
            _ => code.label(),
        };
        let labels: Vec<_> = self.instructions.iter().map(label_of).collect();
        let last = self.instructions.iter().rposition(|instruction| instruction.code() != Code::Ud2).unwrap_or(0);
        let mut is_reached = true;
        for (index, (instruction, &label)) in self.instructions.iter().zip(&labels).enumerate() {
            if label == done || label == give_up {
                if is_reached && (label, index) != (done, last) {
                    code.jump(label);
                }
            } else {
                code.bind(label);
                match destination(instruction) {
                    Some(target) => {
                        let target = self.instructions.iter().position(|other| other.ip() == target);
                        code.aimed(*instruction, labels[target.expect("a leaf jumps only within itself")]);
                    }
                    None if is_padding(instruction) => {}
                    None => code.add(Ok(*instruction)),
                }
            }
            is_reached = !ends_flow(instruction);
        }
        code.bind(done);
    }
}

/// A way to make a call at a function's entry, where the flags and the red zone are free.
pub struct FastPath {
    leaf: &'static Leaf,
    lock: Register,
    operation: Operation,
    saved: Vec<Register>,
}

impl FastPath {
    pub fn new(call: &Call, listing: &Listing, entry: usize) -> Option<Self> {
        let (Term::Fetch(Fetch::Argument(index)), []) = (&call.value, &call.conditions[..]) else { return None };
        let lock = *ARGUMENTS.get(usize::from(*index))?;
        let leaf = match (call.routine, call.operation.layout()) {
            ("release", _) => &*RELEASE,
            ("acquire", Layout::Opaque) => &ACQUIRE[0],
            ("acquire", Layout::GlibcMutex) => &ACQUIRE[1],
            ("acquire", Layout::MuslMutex) => &ACQUIRE[2],
            ("acquire", Layout::PosixRwlock) => &ACQUIRE[3],
            _ => return None,
        };
        let mut saved = leaf.changed.clone();
        saved.extend(Some(RDI).filter(|&first| first != lock && !leaf.changed.contains(&first)));
        saved.retain(|&register| register == lock || !listing.is_dead(register, entry));
        Some(Self { leaf, lock, operation: call.operation, saved })
    }

    /// Tries it. The code at `give_up` must start with [`Self::restore`].
    pub fn attempt(&self, code: &mut Assembler, give_up: Label) {
        self.saved.iter().for_each(|&register| code.add(Instruction::with1(Code::Push_r64, register)));
        if self.lock != RDI {
            code.copy(RDI, self.lock);
        }
        code.load_constant(RSI, self.operation.0.into());
        if self.leaf.takes_caller {
            code.load(RDX, at(RSP, 8 * self.saved.len() as i64));
        }
        self.leaf.copy_to(code, give_up);
        self.restore(code);
    }

    pub fn restore(&self, code: &mut Assembler) {
        self.saved.iter().rev().for_each(|&register| code.add(Instruction::with1(Code::Pop_r64, register)));
    }
}
