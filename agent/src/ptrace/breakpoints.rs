//! Writes breakpoints into code and takes them out again. Those that lie close together take one system call.

use std::io;
use std::ops::Range;

use abi::PAGE;
pub use probes::inline::Breakpoint;

use crate::error::Unwatchable;
use crate::procfs::Memory;

pub const INT3: u8 = 0xcc;

/// Stretches of code with breakpoints in them, by address.
pub struct Code(Vec<(u64, Vec<u8>)>);

impl Code {
    /// An error unless all the code is as expected, or has the breakpoint already.
    pub fn read(memory: &Memory, breakpoints: &[Breakpoint]) -> Result<Self, Unwatchable> {
        let mut stretches = Vec::new();
        for run in runs(&mut breakpoints.to_vec()) {
            let (start, mut bytes) = read(memory, run).map_err(Unwatchable::Sealed)?;
            for breakpoint in run {
                let byte = std::mem::replace(&mut bytes[(breakpoint.address - start) as usize], INT3);
                if byte != breakpoint.original && byte != INT3 {
                    return Err(Unwatchable::Changed);
                }
            }
            stretches.push((start, bytes));
        }
        Ok(Self(stretches))
    }

    pub fn write(&self, memory: &Memory) -> io::Result<()> {
        self.0.iter().try_for_each(|(start, bytes)| memory.write(*start, bytes))
    }
}

/// The addresses of those whose places have an `int3` that is not the file's.
pub fn taken(memory: &Memory, breakpoints: &[Breakpoint]) -> io::Result<Vec<u64>> {
    let mut taken = Vec::new();
    for run in runs(&mut breakpoints.to_vec()) {
        let (start, bytes) = read(memory, run)?;
        let is_taken = |it: &&Breakpoint| bytes[(it.address - start) as usize] == INT3 && it.original != INT3;
        taken.extend(run.iter().filter(is_taken).map(|breakpoint| breakpoint.address));
    }
    Ok(taken)
}

/// Passes over code that is gone, or has no breakpoint any more.
pub fn restore(memory: &Memory, mut breakpoints: Vec<Breakpoint>) {
    for run in runs(&mut breakpoints) {
        let Ok((start, mut bytes)) = read(memory, run) else { continue };
        let mut has_changed = false;
        for breakpoint in run {
            if let byte @ &mut INT3 = &mut bytes[(breakpoint.address - start) as usize] {
                (*byte, has_changed) = (breakpoint.original, true);
            }
        }
        if has_changed {
            let _ = memory.write(start, &bytes);
        }
    }
}

/// The pages that have breakpoints.
pub fn pages(mut breakpoints: Vec<Breakpoint>) -> Vec<Range<u64>> {
    let page = |breakpoint: &Breakpoint| breakpoint.address & !(PAGE as u64 - 1);
    runs(&mut breakpoints).map(|run| page(&run[0])..page(&run[run.len() - 1]) + PAGE as u64).collect()
}

fn runs(breakpoints: &mut [Breakpoint]) -> impl Iterator<Item = &[Breakpoint]> {
    breakpoints.sort_unstable_by_key(|breakpoint| breakpoint.address);
    breakpoints.chunk_by(|before, after| after.address - before.address < PAGE as u64)
}

fn read(memory: &Memory, run: &[Breakpoint]) -> io::Result<(u64, Vec<u8>)> {
    let (start, last) = (run[0].address, run[run.len() - 1].address);
    Ok((start, memory.read(start, (last - start) as usize + 1)?))
}
