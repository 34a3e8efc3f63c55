//! Writes a module's jumps into a process.

use std::collections::BTreeMap;

use abi::PAGE;
use probes::inline::Linked;

use crate::error::Unwatchable;
use crate::procfs::Memory;

const LONGEST_JUMP: u64 = 5;

/// Writes nothing unless all the code is as expected. Jumps that lie close together go in with one system call.
pub fn patch(memory: &Memory, linked: &Linked) -> Result<(), Unwatchable> {
    let (mut writes, mut done) = (Vec::new(), BTreeMap::new());
    for run in linked.patches.chunk_by(|before, after| (before.0..before.0 + PAGE as u64).contains(&after.0)) {
        let start = run[0].0;
        let ends =
            run.iter().map(|(address, original, jump)| (address - start) as usize + original.len().max(jump.len()));
        let mut bytes = memory.read(start, ends.max().unwrap_or(0))?;
        if !run.iter().all(|&(address, original, _)| bytes[(address - start) as usize..].starts_with(original)) {
            return Err(Unwatchable::Changed);
        }
        // A late run may span jumps of an earlier one, which must stay.
        done.extend(run.iter().map(|(address, _, jump)| (*address, jump)));
        for (address, &jump) in done.range(start.saturating_sub(LONGEST_JUMP)..start + bytes.len() as u64) {
            let offsets = (0..).map(|index| address.wrapping_sub(start).wrapping_add(index) as usize).zip(jump);
            offsets.for_each(|(offset, &byte)| bytes.get_mut(offset).into_iter().for_each(|place| *place = byte));
        }
        writes.push((start, bytes));
    }
    Ok(writes.iter().try_for_each(|(address, bytes)| memory.write(*address, bytes))?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Pid;

    /// Patches 64 bytes of ones in this process.
    fn patched(patches: &[(u64, &[u8], u8)]) -> (Result<(), Unwatchable>, Vec<u8>) {
        let (memory, mut code) = (Memory::open(Pid::own().leader()).unwrap(), vec![1_u8; 64]);
        let start = code.as_mut_ptr().expose_provenance() as u64;
        let patches =
            patches.iter().map(|&(offset, original, jump)| (start + offset, original, vec![jump; 5])).collect();
        (patch(&memory, &Linked { patches, ..Linked::default() }), memory.read(start, 64).unwrap())
    }

    #[test]
    fn a_late_run_keeps_the_jumps_that_it_spans() {
        let (result, code) = patched(&[(10, &[1; 6], 2), (30, &[1; 5], 3), (0, &[1; 5], 4), (20, &[1; 5], 5)]);
        result.unwrap();
        assert_eq!([0, 5, 10, 15, 20, 34, 35].map(|offset| code[offset]), [4, 1, 2, 1, 5, 3, 1]);
    }

    #[test]
    fn changed_code_is_left_alone() {
        let (result, code) = patched(&[(30, &[1; 5], 2), (10, &[1, 1, 1, 1, 0xcc], 3)]);
        assert!(result.is_err());
        assert_eq!(code, [1; 64]);
    }
}
