//! Finds the instructions that can be reached both by a jump and from the instruction before.

use std::ops::Range;

use foldhash::HashSet;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Mnemonic};

use crate::{Address, Module};

impl Module {
    /// The joins in a function's code. One that follows padding is none: what came before has an earlier address.
    pub(crate) fn joins(&self, code: &[Range<u64>]) -> HashSet<Address> {
        let (mut targets, mut followers) = (HashSet::default(), Vec::new());
        for range in code {
            let bytes = self.bytes_from(Address(range.start));
            let bytes = &bytes[..bytes.len().min((range.end - range.start) as usize)];
            for instruction in Decoder::with_ip(64, bytes, range.start, DecoderOptions::NONE) {
                use FlowControl::{ConditionalBranch, IndirectBranch, Return, UnconditionalBranch};
                let flow = instruction.flow_control();
                if matches!(flow, ConditionalBranch | UnconditionalBranch) {
                    targets.insert(instruction.near_branch_target());
                }
                if !matches!(flow, UnconditionalBranch | IndirectBranch | Return)
                    && instruction.mnemonic() != Mnemonic::Nop
                {
                    followers.push(instruction.next_ip());
                }
            }
        }
        followers.into_iter().filter(|address| targets.contains(address)).map(Address).collect()
    }
}
