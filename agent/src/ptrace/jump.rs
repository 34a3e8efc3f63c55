//! Writes a jump into code that other threads are running.
//!
//! A breakpoint on the first byte closes the window, and sends threads to the trampoline meanwhile. Once none is left
//! inside, the rest of the jump goes in, and then its first byte.

use std::ops::Range;
use std::rc::Rc;

use super::breakpoints::{Breakpoint, INT3};
use super::settle::{Position, Sleepers};
use super::space::Space;
use super::tracer::Tracer;
use crate::Tid;
use crate::error::Unwatchable;
use crate::procfs::Memory;

/// How often a thread may be found inside the window before it is taken to stay there.
const ATTEMPTS: u32 = 50;
/// How much of a stack is searched for the frame of a signal that came inside the window.
const STACK_BYTES: usize = 16 * 1024;

pub struct Jump {
    pub window: Range<u64>,
    pub bytes: Vec<u8>,
    pub trampoline: u64,
}

impl Jump {
    fn is_in_the_way(&self, position: Position, memory: &Memory) -> bool {
        let inside = self.window.start + 1..self.window.end;
        let stack = memory.read_up_to(position.stack & !7, STACK_BYTES);
        let mut returns = stack.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word));
        inside.contains(&position.code) || returns.any(|address| inside.contains(&address))
    }
}

impl Tracer {
    pub fn write_jump(&mut self, tid: Tid, jump: &Jump) -> Result<bool, Unwatchable> {
        let (space, address) = (self.attach(tid)?, jump.window.start);
        if jump.window.clone().any(|address| space.trampoline(address).is_some()) {
            return Ok(false);
        }
        let memory = space.memory().map_err(Unwatchable::Sealed)?;
        let write = |address, bytes| memory.write(address, bytes).map_err(Unwatchable::Sealed);
        let original = memory.read(address, jump.bytes.len()).map_err(Unwatchable::Sealed)?;
        write(address, &[INT3])?;
        space.add_breakpoints([Breakpoint { address, original: original[0], trampoline: jump.trampoline, gate: None }]);
        space.table.borrow_mut().unfinished_jump = Some((address, original.clone()));

        let is_empty = self.empty_window(&space, memory, jump);
        let bytes = if matches!(is_empty, Ok(true)) { &jump.bytes[..] } else { &original };
        write(address + 1, &bytes[1..])?;
        // No processor may have fetched the old tail by the time that it sees the new head.
        let fetched = self.settle(&space, Sleepers::Leave);
        write(address, &bytes[..1])?;
        // The table keeps the breakpoint for as long as a thread may have hit it unseen.
        if fetched.and(self.settle(&space, Sleepers::Leave)).is_ok() {
            Rc::make_mut(&mut space.table.borrow_mut().breakpoints).remove(&address);
        }
        space.table.borrow_mut().unfinished_jump = None;
        is_empty
    }

    fn empty_window(&mut self, space: &Rc<Space>, memory: &Memory, jump: &Jump) -> Result<bool, Unwatchable> {
        for _ in 0..ATTEMPTS {
            self.settle(space, Sleepers::Leave)?;
            let tasks = self.tasks.values().filter(|task| Rc::ptr_eq(&task.space, space));
            if !tasks.filter_map(|task| task.position).any(|position| jump.is_in_the_way(position, memory)) {
                return Ok(true);
            }
            self.sweep_or_nap();
        }
        Ok(false)
    }
}
