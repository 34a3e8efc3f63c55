//! Finds where C++'s `operator delete` frees memory, which ends the locks in it that have no stamp.

use std::collections::BTreeMap;

use crate::x86_64::Disassembly;
use crate::x86_64::flow::Flow;
use crate::{Fetch, Term};

/// A function that frees memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deallocator {
    /// glibc's `free`, which keeps the size before the memory.
    Free,
    /// An `operator delete` that is told no size.
    Delete,
    /// One whose second argument is the size.
    SizedDelete,
}

impl Deallocator {
    /// That of a symbol, which is not demangled.
    pub fn of(symbol: &[u8]) -> Option<Self> {
        match symbol {
            b"free" => Some(Self::Free),
            [b'_', b'Z', b'd', b'l' | b'a', b'P', b'v', rest @ ..] if !rest.contains(&b'.') => match rest {
                b"m" | b"mSt11align_val_t" => Some(Self::SizedDelete),
                // Placement forms free nothing, and so call no `free`.
                _ => Some(Self::Delete),
            },
            _ => None,
        }
    }
}

/// Those of a module that defines `operator delete`, by the addresses of functions and of the slots that point at them.
#[derive(Debug, Default)]
pub struct Deallocators {
    /// It has no [`Deallocator::Free`] if that is not glibc's.
    pub all: BTreeMap<u64, Deallocator>,
}

/// Before one instruction, the memory at the first argument is about to be freed.
pub struct Finding {
    pub address: u64,
    /// `None` at a call of `free`.
    pub bytes: Option<Term>,
}

/// Most forms only lead to another, and a probe may be a trap, so there is one site on each way to `free`.
pub fn find(code: &Disassembly, Deallocators { all }: &Deallocators) -> Vec<Finding> {
    let has_chunks = all.values().any(|&it| it == Deallocator::Free);
    let mut found = Vec::new();
    for (&entry, &form) in all.iter().filter(|&(&at, &form)| form != Deallocator::Free && code.has_code_at(at)) {
        let Some(flow) = code.around(entry).map(Flow::new) else { continue };
        let callee = |index| {
            let address = flow.callee(index).filter(|it| !flow.listing.region.contains(it))?;
            Some((flow.at(index).ip(), *all.get(&address).or_else(|| all.get(&code.slot_of_stub(address)?))?))
        };
        let calls = Vec::from_iter((0..flow.listing.instructions.len()).filter_map(callee));
        let frees = calls.iter().filter(|&&(_, callee)| callee == Deallocator::Free);
        found.extend(frees.map(|&(address, _)| Finding { address, bytes: None }));
        let is_seen_later = calls.iter().any(|&(_, callee)| has_chunks || callee == Deallocator::SizedDelete);
        if form == Deallocator::SizedDelete && !is_seen_later {
            found.push(Finding { address: entry, bytes: Some(Fetch::Argument(1).into()) });
        }
    }
    found
}
