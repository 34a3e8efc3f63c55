//! The `execve` of a traced task.
//!
//! The kernel withholds the privileges of a set-id program from a traced task, so for that the task is let go as it
//! enters the call. Should the call fail, the task must not meet a breakpoint untraced: it returns into a few borrowed
//! bytes, and sleeps there until it is seized again.

use std::io;

use super::task::Task;
use super::tracer::Tracer;
use super::watchpoints::Slots;
use crate::Tid;
use crate::procfs::{Maps, Memory, SystemCall};
use crate::sys::ptrace::{Registers, SYSCALL_BYTES, Stop, Tracee};

const WAITING_ROOM: [u8; 14] = [
    0x0f, 0x05, // syscall, in case the kernel restarts the call
    0x48, 0x89, 0xc7, // mov rdi, rax
    0xb8, 0x22, 0, 0, 0, // mov eax, SYS_pause
    0x0f, 0x05, // syscall
    0xeb, 0xf7, // jmp back to the `mov eax`
];
/// Where in it `pause` returns to.
const AFTER_PAUSE: u64 = 12;

/// Takes over a task that is stopped at the start of its next program.
pub type Heir = Box<dyn FnOnce(Tracee)>;

pub enum Exec {
    Followed(Heir),
    /// The task is on its way to a call that it must make untraced.
    Privileged,
    /// That call has failed, and the task has been seized again.
    Failed(Box<Detour>),
}

pub struct Detour {
    room: u64,
    /// As the call began.
    registers: Registers,
}

pub struct Parked {
    pub task: Task,
    detour: Box<Detour>,
}

impl Exec {
    pub fn follows_calls(&self) -> bool {
        !matches!(self, Self::Followed(_))
    }
}

impl Tracer {
    pub fn follow_exec(&mut self, tid: Tid, heir: Heir) -> bool {
        self.task(tid).map(|task| task.exec = Some(Exec::Followed(heir))).is_some()
    }

    pub fn let_exec_go(&mut self, tid: Tid) {
        if let Some(task) = self.task(tid) {
            task.exec = Some(Exec::Privileged);
            let _ = task.tracee.interrupt();
        }
    }

    /// The task that now goes by `leader` has begun another program, which has no breakpoints.
    pub fn began_program(&mut self, leader: Tid) -> io::Result<()> {
        let tracee = Tracee(leader);
        let exec = self.remove(tracee.other_task()?).and_then(|task| task.exec);
        self.remove(leader);
        match exec {
            Some(Exec::Followed(heir)) => heir(tracee),
            _ => tracee.detach(0),
        }
        Ok(())
    }

    /// Does what an `execve` needs at a stop, which may be to let the task go.
    pub fn steer_exec(&mut self, tid: Tid, stop: Stop) -> io::Result<()> {
        let Some(task) = self.tasks.get_mut(&tid) else { return Ok(()) };
        match &task.exec {
            Some(Exec::Privileged) if stop == Stop::SystemCall => {
                let registers = task.tracee.registers()?;
                let is_exec = matches!(registers.orig_rax as i64, libc::SYS_execve | libc::SYS_execveat);
                if is_exec && let Some(task) = self.remove(tid) {
                    return self.park(task, registers);
                }
            }
            Some(Exec::Failed(detour)) => {
                let now = task.tracee.registers()?;
                // Else it is in a signal handler.
                if (detour.room..detour.room + WAITING_ROOM.len() as u64).contains(&now.rip) {
                    task.tracee.set_registers(&Registers { rax: now.rdi, orig_rax: u64::MAX, ..detour.registers })?;
                    task.exec = None;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn park(&mut self, mut task: Task, registers: Registers) -> io::Result<()> {
        (task.slots, task.exec) = (Slots::default(), None);
        task.slots.apply(task.tracee)?;
        // One whose memory is shut could not be seized again anyway.
        let room = furnish_room(task.tracee.0);
        room.map_or(Ok(()), |room| task.tracee.jump(room + SYSCALL_BYTES))?;
        task.tracee.detach(0);
        self.parked.extend(room.map(|room| Parked { task, detour: Box::new(Detour { room, registers }) }));
        Ok(())
    }

    /// Forgets the parked tasks whose calls have succeeded, and seizes those whose calls have failed.
    pub fn check_parked(&mut self) {
        for Parked { mut task, detour } in std::mem::take(&mut self.parked) {
            let tid = task.tracee.0;
            if SystemCall::of(tid).is_some_and(|call| call.return_address == detour.room + AFTER_PAUSE) {
                if Tracee::seize_with_offspring(tid).and_then(Tracee::interrupt).is_ok() {
                    (task.is_awaited, task.exec) = (true, Some(Exec::Failed(detour)));
                    self.tasks.insert(tid, task);
                }
            } else if Memory::open(tid).is_ok_and(|now| now.read_up_to(detour.room, WAITING_ROOM.len()) == WAITING_ROOM)
            {
                self.parked.push(Parked { task, detour });
            } else if task.pid.leader() != tid && self.task(task.pid.leader()).is_none() {
                self.remove(task.pid.leader());
            }
        }
    }
}

fn furnish_room(tid: Tid) -> Option<u64> {
    let room = Maps::read(tid).ok()?.end_of_vdso()? - WAITING_ROOM.len() as u64;
    Memory::open(tid).ok()?.write(room, &WAITING_ROOM).ok().map(|()| room)
}
