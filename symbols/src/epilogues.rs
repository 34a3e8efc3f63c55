//! Works out an unwind rule for code that has no call frame information, as musl's has none.
//!
//! Whatever a function has on the stack, it takes off on its way to a `ret`. So this follows the code to one.

use std::collections::VecDeque;

use foldhash::HashSet;
use iced_x86::{Code, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};

use crate::{Address, Module, UnwindRule};

const MOST_INSTRUCTIONS: usize = 2000;
/// Code without symbols is decoded from far before an address.
const LONGEST_RUN_UP: u64 = 1 << 20;

/// A path through the code.
#[derive(Clone, Copy)]
struct Path {
    at: u64,
    /// `rsp` is this far from where `rsp` was at the start, or else `rbp`.
    offset: i32,
    is_from_bp: bool,
    /// The offset from which `rbp` was popped.
    saved_bp: Option<i32>,
}

impl Module {
    pub(crate) fn rule_by_epilogue(&self, address: Address) -> Option<UnwindRule> {
        let region = self.code_region(address).filter(|region| address.0 - region.start.0 < LONGEST_RUN_UP)?;
        let around = self.decoder(region.start.0).into_iter().find(|it| it.next_ip() > address.0)?;
        let at = if around.mnemonic() == Mnemonic::Call { around.next_ip() } else { around.ip() };
        let mut paths = VecDeque::from([Path { at, offset: 0, is_from_bp: false, saved_bp: None }]);
        let mut seen = HashSet::default();
        while let Some(path) = paths.pop_front().filter(|_| seen.len() < MOST_INSTRUCTIONS) {
            let instruction = self.decoder(path.at).decode();
            let Some(next) = seen.insert(path.at).then(|| path.after(&instruction)).flatten() else { continue };
            let taken = Path { at: instruction.near_branch_target(), ..next };
            match instruction.flow_control() {
                FlowControl::Return => return path.rule(),
                FlowControl::UnconditionalBranch => paths.push_front(taken),
                FlowControl::ConditionalBranch => [taken, next].into_iter().for_each(|path| paths.push_front(path)),
                // A call may never return, and what follows it may be another function, so such paths come last.
                FlowControl::Call | FlowControl::IndirectCall if instruction.code() != Code::Syscall => {
                    paths.push_back(next)
                }
                FlowControl::Next | FlowControl::Call if instruction.code() != Code::Hlt => paths.push_front(next),
                _ => {}
            }
        }
        None
    }

    pub(crate) fn decoder(&self, at: u64) -> Decoder<'_> {
        Decoder::with_ip(64, self.bytes_from(Address(at)), at, DecoderOptions::NONE)
    }
}

impl Path {
    /// `None` if the instruction changes `rsp` in a way that cannot be followed.
    fn after(self, instruction: &Instruction) -> Option<Self> {
        let next = Self { at: instruction.next_ip(), ..self };
        let from_bp = |offset| self.saved_bp.is_none().then_some(Self { offset, is_from_bp: true, ..next });
        let moved = |by: i32| Some(Self { offset: self.offset.checked_add(by)?, ..next });
        let constant = || Some(instruction.try_immediate(1).ok()? as i32);
        let first = (instruction.op0_kind() == OpKind::Register).then(|| instruction.op0_register());
        match (instruction.mnemonic(), first) {
            (Mnemonic::Leave, _) => from_bp(8).map(|path| Self { saved_bp: Some(0), ..path }),
            (Mnemonic::Pop, Some(Register::RBP)) => moved(8).map(|path| Self { saved_bp: Some(self.offset), ..path }),
            (Mnemonic::Push | Mnemonic::Pop, _) => moved(instruction.stack_pointer_increment()),
            (Mnemonic::Add, Some(Register::RSP)) => moved(constant()?),
            (Mnemonic::Sub, Some(Register::RSP)) => moved(constant()?.checked_neg()?),
            (Mnemonic::Mov, Some(Register::RSP)) if instruction.op1_register() == Register::RBP => from_bp(0),
            (Mnemonic::Lea, Some(Register::RSP)) if instruction.memory_base() == Register::RBP => {
                from_bp(instruction.memory_displacement32() as i32)
            }
            (_, Some(Register::RSP)) => None,
            _ => Some(next),
        }
    }

    fn rule(self) -> Option<UnwindRule> {
        let cfa_offset = self.offset.checked_add(8).filter(|&offset| offset >= 8)?;
        // A slot below the stack pointer is one that the path itself pushed.
        let saved_bp = self.saved_bp.filter(|&slot| slot >= 0).and_then(|slot| (slot - cfa_offset).try_into().ok());
        Some(if self.is_from_bp {
            UnwindRule::FromBp { cfa_offset, saved_bp }
        } else {
            UnwindRule::FromSp { cfa_offset, saved_bp }
        })
    }
}
