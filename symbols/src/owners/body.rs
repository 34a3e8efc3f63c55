//! The instructions of a function, and the ways between them.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashMap;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::path::{Path, Root};
use super::variables::Variable;
use crate::{Address, Module, SlotTarget, UnwindRule};

/// Larger stretches of code are not single functions.
const MOST_BYTES: u64 = 1 << 19;

pub struct Body {
    pub start: Address,
    /// Without padding.
    pub code: Vec<Instruction>,
    /// By their targets.
    jumps: HashMap<usize, Vec<usize>>,
    /// The jumps through tables, whose targets are not known.
    switches: Vec<usize>,
    /// The jumps to other functions.
    pub exits: Vec<usize>,
    pub variables: OnceCell<Vec<Variable>>,
}

/// Where a call or an exit leads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee<'a> {
    Own(Address),
    Imported(&'a [u8]),
    Unknown,
}

impl Body {
    pub fn read(module: &Module, region: Range<Address>) -> Option<Self> {
        let length = region.end.0.checked_sub(region.start.0).filter(|&length| length <= MOST_BYTES)?;
        let bytes = module.bytes_from(region.start).get(..length as usize)?;
        let decoder = Decoder::with_ip(64, bytes, region.start.0, DecoderOptions::NONE);
        let code: Vec<_> = decoder.into_iter().filter(|it| it.mnemonic() != Mnemonic::Nop).collect();
        let (mut jumps, mut switches, mut exits) = (HashMap::<_, Vec<_>>::default(), Vec::new(), Vec::new());
        for (at, instruction) in code.iter().enumerate() {
            let target = instruction.near_branch_target();
            match instruction.flow_control() {
                FlowControl::ConditionalBranch | FlowControl::UnconditionalBranch => {
                    match region.contains(&Address(target)) {
                        true => jumps.entry(code.partition_point(|it| it.ip() < target)).or_default().push(at),
                        false => exits.push(at),
                    }
                }
                FlowControl::IndirectBranch if instruction.is_ip_rel_memory_operand() => exits.push(at),
                FlowControl::IndirectBranch => switches.push(at),
                _ => {}
            }
        }
        Some(Self { start: region.start, code, jumps, switches, exits, variables: OnceCell::new() })
    }

    /// The instruction that an address lies in.
    pub fn position(&self, address: Address) -> Option<usize> {
        let at = self.code.partition_point(|it| it.ip() <= address.0).checked_sub(1)?;
        (address.0 < self.code[at].next_ip()).then_some(at)
    }

    /// The instructions that may run just before this one.
    pub fn predecessors(&self, at: usize) -> Vec<usize> {
        use FlowControl::{Exception, IndirectBranch, Return, UnconditionalBranch};
        let stops = |it: usize| {
            matches!(self.code[it].flow_control(), UnconditionalBranch | IndirectBranch | Return | Exception)
        };
        let mut earlier = Vec::from_iter(at.checked_sub(1).filter(|&previous| !stops(previous)));
        earlier.extend(self.jumps.get(&at).into_iter().flatten());
        if earlier.is_empty() && at > 0 { self.switches.clone() } else { earlier }
    }

    /// For each instruction, whether there is a way from it to this one.
    pub fn leading_to(&self, at: usize) -> Vec<bool> {
        let (mut leads, mut pending) = (vec![false; self.code.len()], vec![at]);
        while let Some(at) = pending.pop() {
            pending.extend(self.predecessors(at).into_iter().filter(|&it| !std::mem::replace(&mut leads[it], true)));
        }
        leads
    }

    pub fn is_call(&self, at: usize) -> bool {
        self.code[at].mnemonic() == Mnemonic::Call
    }

    pub fn calls(&self) -> impl Iterator<Item = usize> {
        (0..self.code.len()).filter(|&at| self.is_call(at))
    }

    /// It looks through the procedure linkage table.
    pub fn callee<'a>(&self, module: &'a Module, at: usize) -> Callee<'a> {
        let through_slot = |jump: &Instruction| match module.slot_target(Address(jump.ip_rel_memory_address())) {
            Some(SlotTarget::Own(function)) => Callee::Own(function),
            Some(SlotTarget::Imported(name)) => Callee::Imported(name),
            _ => Callee::Unknown,
        };
        let call = &self.code[at];
        if call.op0_kind() != OpKind::NearBranch64 {
            return if call.is_ip_rel_memory_operand() { through_slot(call) } else { Callee::Unknown };
        }
        let target = Address(call.near_branch_target());
        let mut decoded = Decoder::with_ip(64, module.bytes_from(target), target.0, DecoderOptions::NONE).into_iter();
        match decoded.find(|it| it.mnemonic() != Mnemonic::Endbr64) {
            Some(jump) if jump.is_jmp_near_indirect() && jump.is_ip_rel_memory_operand() => through_slot(&jump),
            _ => Callee::Own(target),
        }
    }

    /// A path as it is before an instruction, reckoned from the frame if it starts at the register that marks that.
    pub fn framed(&self, module: &Module, at: usize, path: Path) -> Path {
        let Root::Register(register @ (Register::RSP | Register::RBP)) = path.root else { return path };
        match (register, module.unwind_rule(Address(self.code[at].ip()))) {
            (Register::RSP, Some(UnwindRule::FromSp { cfa_offset, .. }))
            | (Register::RBP, Some(UnwindRule::FromBp { cfa_offset, .. })) => {
                path.rebased(0, Path::new(Root::Frame, -i64::from(cfa_offset)))
            }
            _ => path,
        }
    }
}
