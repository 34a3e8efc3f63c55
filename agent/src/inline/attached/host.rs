//! Has a stopped thread run errands for the agent, in code that leads back to its own work if the agent dies.

use std::fs::File;
use std::io;
use std::ops::Range;

use abi::ledger::ARENA_NAME;
use probes::inline::Image;

use crate::error::Unwatchable;
use crate::procfs::{self, Maps, Memory};
use crate::sys::process;
use crate::sys::ptrace::{Registers, SYSCALL_BYTES, Tracee};

/// The errand's code and data take this much at most, in any version.
const ERRAND_BYTES: u64 = 512;
/// The trap, direction and alignment flags.
const DISTURBING_FLAGS: u64 = 0x4_0500;

/// The thread has its own registers and signal mask again once this is dropped.
pub struct Host<'a> {
    tracee: Tracee,
    memory: &'a Memory,
    own: Registers,
    mask: u64,
    start: u64,
    borrowed: Vec<u8>,
}

/// Where errands are run.
pub fn place(maps: &Maps) -> Result<Range<u64>, Unwatchable> {
    let end = maps.end_of_vdso().filter(|_| process::has_segment_base_instructions()).ok_or(Unwatchable::OldSystem)?;
    Ok(end - ERRAND_BYTES..end)
}

impl<'a> Host<'a> {
    /// The thread is stopped outside any system call, or on its way out of one, and has no signal to receive.
    pub fn borrow(tracee: Tracee, memory: &'a Memory, maps: &Maps) -> Result<Self, Unwatchable> {
        let (mut own, mask, start) = (tracee.registers()?, tracee.signal_mask()?, place(maps)?.start);
        own.rip = after_abort(tracee, memory, own.rip).unwrap_or(own.rip);
        let Registers { rbx, rbp, r8, r9, r12, r13, r14, r15, eflags, rsp, rdi, rsi, rdx, r10, rcx, r11, .. } = own;
        let (rax, rip) = restart(&own);
        let words = [rbx, rbp, r8, r9, r12, r13, r14, r15, eflags, rsp, mask, rax, rdi, rsi, rdx, r10, rcx, r11, rip];
        let words = words.map(u64::to_ne_bytes);
        let errand = [Image::get().code_of("errand"), words.as_flattened(), ARENA_NAME.as_bytes(), &[0]].concat();
        assert!(errand.len() as u64 <= ERRAND_BYTES);
        let host = Self { tracee, memory, own, mask, start, borrowed: memory.read(start, errand.len())? };
        memory.write(start, &errand).map_err(Unwatchable::Sealed)?;
        host.turn_back()?;
        tracee.set_signal_mask(u64::MAX)?;
        Ok(host)
    }

    /// Maps a new file, which has no length yet and is opened here, and returns its address.
    pub fn map_arena(&mut self, length: u64) -> io::Result<(u64, File)> {
        self.aim(Registers { rip: self.address("errand"), rbx: length, ..self.own })?;
        let descriptor = self.tracee.next_result();
        let path = descriptor.map(|descriptor| procfs::path(self.tracee.0, &format!("fd/{descriptor}")));
        let file = path.and_then(|path| File::options().read(true).write(true).open(path));
        let (address, closed) = (self.tracee.next_result(), self.tracee.next_result());
        file.and_then(|file| closed.and(address).map(|address| (address, file)))
    }

    pub fn system_call(&mut self, number: i64, [rdi, rsi, rdx, r10]: [u64; 4]) -> io::Result<u64> {
        let (rip, rax) = (self.address("errand_call"), number as u64);
        self.aim(Registers { rip, rax, rdi, rsi, rdx, r10, r8: u64::MAX, r9: 0, ..self.own })?;
        self.tracee.next_result()
    }

    /// Also clears the word at `entry`, if there is one.
    pub fn unmap(&mut self, range: &Range<u64>, entry: Option<u64>) -> io::Result<()> {
        let rip = self.address(if entry.is_some() { "errand_strike" } else { "errand_call" });
        let (rax, rdi, rsi) = (libc::SYS_munmap as u64, range.start, range.end - range.start);
        self.aim(Registers { rip, rax, rdi, rsi, rbx: entry.unwrap_or(0), ..self.own })?;
        self.tracee.next_result().map(drop)
    }

    /// Calls a function of the runtime at `base`. Those return 0 when memory runs out.
    pub fn call(&mut self, base: u64, function: &str, [rdi, rsi]: [u64; 2]) -> io::Result<u64> {
        let [rip, rax, end] = ["visit", function, "visited"].map(|name| base + Image::get().offset_of(name));
        self.aim(Registers { rip, rax, rdi, rsi, r15: self.address("errand_done"), ..self.own })?;
        loop {
            self.tracee.step_to_system_call()?;
            self.tracee.step_to_system_call()?;
            match self.tracee.registers()? {
                Registers { rip, .. } if rip != end => {}
                Registers { rbx: 0, .. } => return Err(io::ErrorKind::OutOfMemory.into()),
                Registers { rbx, .. } => return Ok(rbx),
            }
        }
    }

    fn address(&self, label: &str) -> u64 {
        self.start + Image::get().offset_of(label) - Image::get().offset_of("errand")
    }

    fn aim(&self, registers: Registers) -> io::Result<()> {
        let eflags = registers.eflags & !DISTURBING_FLAGS;
        self.tracee.set_registers(&Registers { orig_rax: u64::MAX, eflags, ..registers })
    }

    /// From here the thread gets home with any signal mask.
    fn turn_back(&self) -> io::Result<()> {
        self.tracee.set_registers(&Registers { rip: self.address("errand_return"), orig_rax: u64::MAX, ..self.own })
    }

    fn give_back(&mut self) -> io::Result<()> {
        self.turn_back()?;
        // Only from this kind of stop does the kernel restart a call.
        self.tracee.step_to_pause()?;
        self.tracee.set_signal_mask(self.mask)?;
        self.tracee.set_registers(&self.own)?;
        self.memory.write(self.start, &self.borrowed)
    }
}

impl Drop for Host<'_> {
    fn drop(&mut self) {
        // It fails only if the thread has been killed.
        let _ = self.give_back();
    }
}

/// The `rax` and `rip` with which the kernel would let a thread go on, if no handler ran.
fn restart(registers: &Registers) -> (u64, u64) {
    let again = registers.rip.wrapping_sub(SYSCALL_BYTES);
    match (registers.orig_rax as i64, registers.rax as i64) {
        (0.., -514..=-512) => (registers.orig_rax, again),
        (0.., crate::ptrace::RESTART_BLOCK) => (libc::SYS_restart_syscall as u64, again),
        _ => (registers.rax, registers.rip),
    }
}

/// The kernel aborts a restartable sequence that was interrupted, but only if it finds the thread still inside.
fn after_abort(tracee: Tracee, memory: &Memory, rip: u64) -> Option<u64> {
    let word = |base: u64, index: u64| memory.read_number(base.checked_add(8 * index)?, 8).ok();
    let sequence = word(tracee.restartable_area().ok()?, 1)?;
    (rip.wrapping_sub(word(sequence, 1)?) < word(sequence, 2)?).then(|| word(sequence, 3))?
}
