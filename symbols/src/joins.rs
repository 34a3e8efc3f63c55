//! Finds the jumps within a function, and the instructions that can also be reached from the one before.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use iced_x86::{Decoder, DecoderOptions, FlowControl, Mnemonic};

use crate::budget::Budget;
use crate::locations::Start;
use crate::{Address, Module};

/// Decoding and noting an instruction takes about this long.
const STEPS_PER_CODE_BYTE: usize = 4;

/// The ways to a function's instructions.
#[derive(Default)]
pub(crate) struct Joins {
    /// By their targets.
    jumps: HashMap<u64, Vec<u64>>,
    followers: HashSet<u64>,
}

impl Joins {
    pub fn of(module: &Module, code: &[Range<u64>], budget: &Budget) -> Self {
        let mut joins = Self::default();
        for range in code {
            let bytes = module.bytes_from(Address(range.start));
            let bytes = &bytes[..bytes.len().min((range.end - range.start) as usize)];
            let Some(()) = budget.spend(STEPS_PER_CODE_BYTE * bytes.len()) else { break };
            for instruction in Decoder::with_ip(64, bytes, range.start, DecoderOptions::NONE) {
                use FlowControl::{ConditionalBranch, IndirectBranch, Return, UnconditionalBranch};
                let flow = instruction.flow_control();
                if matches!(flow, ConditionalBranch | UnconditionalBranch) {
                    joins.jumps.entry(instruction.near_branch_target()).or_default().push(instruction.ip());
                }
                if !matches!(flow, UnconditionalBranch | IndirectBranch | Return)
                    && instruction.mnemonic() != Mnemonic::Nop
                {
                    joins.followers.insert(instruction.next_ip());
                }
            }
        }
        joins
    }

    fn jumps_to(&self, target: Address) -> &[u64] {
        self.jumps.get(&target.0).map_or(&[], Vec::as_slice)
    }

    /// Whether the instruction before runs on into this one. Padding does not count: what came before it has an
    /// earlier address.
    fn is_run_into(&self, address: Address) -> bool {
        self.followers.contains(&address.0)
    }

    /// Whether a call of an inlined copy that is under way may pass one of the copy's `starts`, and so count again.
    ///
    /// Nothing tells whether a mark at a join holds for every way there, or only for that from the instruction before.
    /// A jump from the caller's code has yet to begin the call, but one from the copy's own may be a part of it.
    pub fn may_pass_again(&self, code: &[Range<u64>], starts: &[Start], budget: &Budget) -> bool {
        let is_own = |jump: u64| code.iter().any(|range| range.contains(&jump));
        let has_just_begun = |jump: u64| {
            let last = starts.iter().map(|start| start.address.0).filter(|&start| start <= jump).max();
            last.is_some_and(|start| !code.iter().any(|range| start < range.end && range.start <= jump))
        };
        let mut unsure = starts.iter().filter(|start| start.view.is_none() || self.is_run_into(start.address));
        unsure.any(|start| {
            self.jumps_to(start.address).iter().any(|&jump| match starts {
                _ if budget.spend(code.len() + starts.len()).is_none() => true,
                [_] => jump >= start.address.0 && is_own(jump),
                _ => is_own(jump) || has_just_begun(jump),
            })
        })
    }
}
