//! Finds the places at which stopped threads will go on: their own, and those that signals have interrupted.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use abi::unwind::{Cursor, Rule};

use crate::Layout;
use crate::collect::unwind::rule_at;
use crate::procfs::{Maps, Memory};
use crate::sys::ptrace::{Registers, Tracee};

/// How much of a stack is searched for signal frames.
const STACK_BYTES: u64 = 256 * 1024;
/// An alternate signal stack leads to one other, but stale frames may lead anywhere.
const MOST_STACKS: usize = 4;
const MOST_FRAMES: usize = 4096;

pub struct Context {
    pub thread: Tracee,
    /// The thread's own, as it stopped.
    pub registers: Registers,
    /// Where the `rip` of a signal frame is kept; `None` for the thread's own.
    frame: Option<u64>,
    code: Cell<u64>,
    pub stack: u64,
}

impl Context {
    pub fn code(&self) -> u64 {
        self.code.get()
    }

    pub fn is_own(&self) -> bool {
        self.frame.is_none()
    }

    /// If so, the kernel may step back to make the call again.
    pub fn is_in_system_call(&self) -> bool {
        self.is_own() && self.registers.orig_rax as i64 >= 0
    }

    pub fn jump(&self, memory: &Memory, address: u64) -> io::Result<()> {
        self.code.set(address);
        self.frame.map_or_else(|| self.thread.jump(address), |frame| memory.write(frame, &address.to_ne_bytes()))
    }

    /// Whether it is a frame whose handler has ended, in a part of the stack that nothing has written to since. That is
    /// so if the thread's calls lead past it.
    pub fn is_stale(&self, memory: &Memory, layout: &Layout) -> bool {
        let Some(frame) = self.frame else { return false };
        let Registers { rip, rsp, rbp, .. } = self.registers;
        let mut cursor = Cursor { pc: rip, sp: rsp, bp: rbp };
        for _ in 0..MOST_FRAMES {
            let rule = rule_at(layout, cursor.pc);
            let Some(caller) = rule.step(cursor, |address| memory.read_number(address, 8).ok()) else {
                return rule == Rule::Outermost;
            };
            if rule == Rule::Signal && cursor.sp + RIP_IN_UCONTEXT == frame {
                return false;
            } else if rule != Rule::Signal && (cursor.sp..caller.sp).contains(&frame) {
                return true;
            }
            cursor = caller;
        }
        false
    }
}

const RIP_IN_UCONTEXT: u64 = 168;

pub fn contexts(threads: &[Tracee], memory: &Memory, maps: &Maps) -> io::Result<Vec<Context>> {
    let (mappings, mut all): (Vec<_>, _) = (maps.iter().map(|mapping| mapping.range).collect(), Vec::new());
    for &thread in threads {
        let registers = thread.registers()?;
        let context = |frame, code: u64, stack| Context { thread, registers, frame, code: code.into(), stack };
        let (mut next, mut searched) = (all.len(), Vec::<Range<u64>>::new());
        all.push(context(None, registers.rip, registers.rsp));
        while let Some(stack) = all.get(next).map(|it: &Context| it.stack & !7).filter(|_| searched.len() < MOST_STACKS)
        {
            next += 1;
            let mapping = mappings.get(mappings.partition_point(|mapping| mapping.end <= stack));
            let Some(mapping) = mapping.filter(|it| it.contains(&stack)) else { continue };
            if !searched.iter().any(|range| range.contains(&stack)) {
                // C libraries put a thread's descriptor at the top of its stack.
                let top =
                    if (stack..mapping.end).contains(&registers.fs_base) { registers.fs_base } else { mapping.end };
                let bytes = memory.read_up_to(stack, (top - stack).min(STACK_BYTES) as usize);
                all.extend(signal_frames(stack, &bytes).map(|(frame, code, stack)| context(Some(frame), code, stack)));
                searched.push(stack..top);
            }
        }
    }
    Ok(all)
}

/// The place of the `rip`, that `rip` and the `rsp` of each `sigcontext` in a stack. One is known by its code segment,
/// and by its pointer to the floating-point state that lies just above it.
fn signal_frames(start: u64, stack: &[u8]) -> impl Iterator<Item = (u64, u64, u64)> {
    /// `cs`, and zeros for `gs` and `fs`.
    const SEGMENTS: [u8; 6] = [0x33, 0, 0, 0, 0, 0];
    memchr::memmem::find_iter(stack, &SEGMENTS).filter(|offset| offset % 8 == 0).filter_map(move |offset| {
        let words = stack.get(offset.checked_sub(24)?..)?.as_chunks().0.first_chunk()?;
        let [rsp, rip, _flags, _segments, _, _, _, _, floating_point] = words.map(u64::from_ne_bytes);
        let place = start + offset as u64 - 16;
        (place..place + 1024).contains(&floating_point).then_some((place, rip, rsp))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_told_from_a_copy_of_one() {
        let frame = |floating_point| [0x7000, 0x40_1234, 0x246, 0x2b << 48 | 0x33, 0, 0, 0, 0, floating_point];
        let words = [frame(0x9000), frame(0x1140), [0x33; 9]];
        let stack: Vec<_> = words.as_flattened().iter().flat_map(|word: &u64| word.to_ne_bytes()).collect();
        assert_eq!(Vec::from_iter(signal_frames(0x1000, &stack)), [(0x1050, 0x40_1234, 0x7000)]);
    }
}
