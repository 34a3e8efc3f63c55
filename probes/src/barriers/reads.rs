//! The instructions that may read a phase, and the addresses that they read.

use iced_x86::{Code, Mnemonic, OpKind, Register};

use super::{BarrierRole, Search};
use crate::bpf::registers::RSP;
use crate::x86_64::operand;
use crate::{Fetch, Integer, Operator, Term};

/// How many instructions before a site may have a part in an address.
const LONGEST_PATH: usize = 24;

impl Search {
    pub(super) fn loads_byte(&self, index: usize) -> bool {
        let instruction = self.flow.at(index);
        matches!(instruction.code(), Code::Mov_r8_rm8 | Code::Movzx_r32_rm8 | Code::Movzx_r64_rm8)
            && instruction.op1_kind() == OpKind::Memory
    }

    pub(super) fn calls_load(&self, index: usize) -> bool {
        self.calls(index, BarrierRole::Load) || self.calls(index, BarrierRole::LoadByReference)
    }

    /// The address that an instruction or a call reads, as it can be known before `site`.
    pub(super) fn read_by(&self, read: usize, site: usize) -> Option<Term> {
        let mut path = Vec::from_iter(self.flow.way_to(site).take(LONGEST_PATH));
        path.reverse();
        let position = if read == site { path.len() } else { path.iter().rposition(|&index| index == read)? };
        match self.callees[read] {
            Some(BarrierRole::Load) => self.value(Register::RDI, &path, position),
            Some(BarrierRole::LoadByReference) => self.value(Register::RDI, &path, position).map(word_at),
            _ => operand::address_from(self.flow.at(read), |register| self.value(register, &path, position)),
        }
    }

    /// What a register has before one step of a path, in terms of the registers after the last.
    fn value(&self, register: Register, path: &[usize], position: usize) -> Option<Term> {
        let changes = |&index: &usize| self.flow.changes(index, register);
        if !path[position..].iter().any(changes) {
            return operand::register(register);
        }
        let position = path[..position].iter().rposition(changes)?;
        let (source, value) = (self.flow.at(path[position]), |register| self.value(register, path, position));
        match (source.mnemonic(), source.op1_kind()) {
            _ if source.op0_register() != register => None,
            (Mnemonic::Mov, OpKind::Register) => value(source.op1_register()),
            (Mnemonic::Mov, OpKind::Memory) => operand::address_from(source, value).map(word_at),
            (Mnemonic::Lea, _) => operand::address_from(source, value),
            (Mnemonic::Add, _) => Some(operand::plus(value(register)?, source.try_immediate(1).ok()?)),
            _ => None,
        }
    }
}

/// Only the stack is sure to be readable whichever way led to the site.
fn word_at(address: Term) -> Term {
    let (base, offset) = match &address {
        Term::Binary(Operator::Add, _, base, offset) if let Term::Constant(offset) = **offset => (&**base, offset),
        base => (base, 0),
    };
    match (base, i32::try_from(offset as i64)) {
        (&Term::Fetch(Fetch::Register(RSP)), Ok(offset)) => Fetch::Word(RSP, offset).into(),
        _ => Term::Load(Box::new(address), Integer::WORD),
    }
}
