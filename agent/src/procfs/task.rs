//! What a task is doing, and who its relatives are.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{is_gone, path, read};
use crate::{Pid, Tid};

/// The words of a field of `status`.
fn words<'a>(status: &'a [u8], field: &str) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
    let mut lines = status.split(|&byte| byte == b'\n');
    let value = lines.find_map(|line| str::from_utf8(line.strip_prefix(field.as_bytes())?.strip_prefix(b":")?).ok());
    value.unwrap_or_default().split_whitespace()
}

/// The last id in a field of `status`, unless it is 0.
fn id_in(tid: Tid, field: &str) -> Option<i32> {
    words(&read(tid, "status").ok()?, field).next_back()?.parse().ok().filter(|&id| id > 0)
}

/// The id by which a task knows itself, which differs in a pid namespace.
pub fn own_id(tid: Tid) -> Option<Tid> {
    id_in(tid, "NSpid").map(Tid)
}

/// Whether it is in a pid namespace below this process's.
pub fn has_other_ids(tid: Tid) -> bool {
    words(&read(tid, "status").unwrap_or_default(), "NSpid").count() > 1
}

/// Its seccomp mode, and how many filters it has.
pub fn seccomp(tid: Tid) -> (u32, u32) {
    let status = read(tid, "status").unwrap_or_default();
    let number = |field| words(&status, field).next().and_then(|word| word.parse().ok()).unwrap_or(0);
    match number("Seccomp") {
        0 => (0, 0),
        mode => (mode, number("Seccomp_filters")),
    }
}

pub fn has_shadow_stack(tid: Tid) -> bool {
    words(&read(tid, "status").unwrap_or_default(), "x86_Thread_features").any(|feature| feature == "shstk")
}

/// Whether it has a handler for a signal.
pub fn catches(tid: Tid, signal: i32) -> bool {
    let mask =
        words(&read(tid, "status").unwrap_or_default(), "SigCgt").find_map(|it| u64::from_str_radix(it, 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 != 0)
}

pub fn process_of(tid: Tid) -> Option<Pid> {
    id_in(tid, "Tgid").map(Pid)
}

pub fn parent(tid: Tid) -> Option<Pid> {
    id_in(tid, "PPid").map(Pid)
}

/// The thread that traces a task.
pub fn tracer(tid: Tid) -> Option<Tid> {
    id_in(tid, "TracerPid").map(Tid)
}

pub fn is_traced_by_agent(tid: Tid) -> bool {
    tracer(tid).and_then(process_of) == Some(Pid::own())
}

pub fn is_alive(tid: Tid) -> bool {
    read(tid, "status").is_ok_and(|status| !matches!(words(&status, "State").next(), None | Some("Z" | "X")))
}

/// Whether it has begun to exit. It loses its memory, and much of its folder, while it still [`is_alive`].
pub fn is_ending(tid: Tid) -> bool {
    const PF_EXITING: u64 = 0x4;
    let is_flagged = |stat: Vec<u8>| numbers_in_stat(&stat, [6]).is_some_and(|[flags]| flags & PF_EXITING != 0);
    own_stat(tid).map_or_else(|error| is_gone(&error), is_flagged)
}

/// The leader may have ended before the other threads, and then `/proc` tells little of it.
pub fn living_tasks(pid: Pid) -> impl Iterator<Item = Tid> {
    tasks(pid).filter(|&tid| !is_ending(tid))
}

pub fn living_task(pid: Pid) -> Option<Tid> {
    living_tasks(pid).next()
}

/// The real, effective, saved and file system user.
pub fn users(tid: Tid) -> Vec<u32> {
    words(&read(tid, "status").unwrap_or_default(), "Uid").filter_map(|user| user.parse().ok()).collect()
}

pub fn name(pid: Pid) -> String {
    String::from_utf8_lossy(read(pid.leader(), "comm").unwrap_or_default().trim_ascii_end()).into()
}

pub fn is_kernel_thread(pid: Pid) -> bool {
    const PF_KTHREAD: u64 = 0x20_0000;
    numbers_of_stat(pid.leader(), [6]).is_some_and(|[flags]| flags & PF_KTHREAD != 0)
}

/// Whether the kernel has yet to map all of its new program and that one's loader.
pub fn is_amid_exec(pid: Pid) -> bool {
    living_task(pid).and_then(|tid| numbers_of_stat(tid, [23])).is_some_and(|[start_of_code]| start_of_code == 0)
}

/// By the pid of its leader.
pub fn session(pid: Pid) -> Option<Pid> {
    numbers_of_stat(pid.leader(), [3]).map(|[session]| Pid(session as i32))
}

/// Some fields of a thread's own `stat`, counted from 0 for the one after its name.
fn numbers_of_stat<const N: usize>(tid: Tid, places: [usize; N]) -> Option<[u64; N]> {
    numbers_in_stat(&own_stat(tid).ok()?, places)
}

fn own_stat(tid: Tid) -> io::Result<Vec<u8>> {
    read(tid, &format!("task/{}/stat", tid.0))
}

/// The nanoseconds for which a process has run, with the children that it has waited for.
pub fn time_used(pid: Pid) -> Option<u64> {
    /// On x86-64 the kernel tells times in hundredths of a second, whatever its own clock.
    const TICK: u64 = 10_000_000;
    numbers_in_stat(&read(pid.leader(), "stat").ok()?, [11, 12, 13, 14]).map(|ticks| ticks.iter().sum::<u64>() * TICK)
}

/// Some fields of the text of a `stat` file, counted from 0 for the one after the name.
pub fn numbers_in_stat<const N: usize>(stat: &[u8], places: [usize; N]) -> Option<[u64; N]> {
    let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    let numbers = places.iter().map(|&place| after_name.split_whitespace().nth(place)?.parse().ok());
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// Grows while a task runs, by one for each tick of the clock and for each time that it goes to sleep.
pub fn effort(tid: Tid) -> Option<u64> {
    let sleeps: u64 = words(&read(tid, "status").ok()?, "voluntary_ctxt_switches").next()?.parse().ok()?;
    numbers_of_stat(tid, [11, 12]).map(|[user, system]| user + system + sleeps)
}

pub fn descriptors(tid: Tid) -> impl Iterator<Item = i32> {
    numbers_in(path(tid, "fd"))
}

/// Whether a task is on a processor, or waits for one.
pub fn is_runnable(tid: Tid) -> bool {
    read(tid, "status").is_ok_and(|status| words(&status, "State").next() == Some("R"))
}

/// How often a task that is asleep has left a processor. If this is the same twice, it has not run in between.
pub fn switches_if_asleep(tid: Tid) -> Option<[u64; 2]> {
    let status = read(tid, "status").ok().filter(|status| words(status, "State").next() == Some("S"))?;
    let count = |field| words(&status, field).next()?.parse().ok();
    Some([count("voluntary_ctxt_switches")?, count("nonvoluntary_ctxt_switches")?])
}

pub fn is_running(pid: Pid) -> bool {
    living_task(pid).is_some()
}

/// Whether a task is of `root`, or of a process that `root` started however indirectly.
pub fn is_within(root: Pid, tid: Tid) -> bool {
    std::iter::successors(process_of(tid), |pid| parent(pid.leader())).any(|ancestor| ancestor == root)
}

pub fn share_control_groups(one: Tid, other: Tid) -> bool {
    read(one, "cgroup").is_ok_and(|groups| read(other, "cgroup").is_ok_and(|others| groups == others))
}

pub fn processes() -> impl Iterator<Item = Pid> {
    numbers_in("/proc".into()).map(Pid)
}

/// The processes in a pid namespace, which is given as `ns/pid` names it.
pub fn processes_in(namespace: &Path) -> impl Iterator<Item = Pid> {
    processes().filter(move |pid| fs::read_link(path(pid.leader(), "ns/pid")).is_ok_and(|own| own == namespace))
}

pub fn tasks(pid: Pid) -> impl Iterator<Item = Tid> {
    numbers_in(path(pid.leader(), "task")).map(Tid)
}

fn numbers_in(folder: PathBuf) -> impl Iterator<Item = i32> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// The processes that a thread started, oldest first.
pub fn children(tid: Tid) -> Vec<Pid> {
    let children = fs::read_to_string(path(tid, &format!("task/{}/children", tid.0))).unwrap_or_default();
    children.split_whitespace().filter_map(|child| child.parse().ok().map(Pid)).collect()
}

/// The processes that one has started, however indirectly.
pub fn descendants(root: Pid) -> Vec<Pid> {
    let (mut found, mut next) = (vec![root], 0);
    while let Some(&pid) = found.get(next) {
        found.extend(tasks(pid).flat_map(children));
        next += 1;
    }
    found.split_off(1)
}

/// At most so many bytes of its arguments, each with a zero after it. There are none if it is gone.
pub fn arguments(tid: Tid, most: usize) -> Vec<u8> {
    let mut bytes = vec![0; most];
    let length = File::open(path(tid, "cmdline")).and_then(|file| file.read_at(&mut bytes, 0));
    bytes.truncate(length.unwrap_or(0));
    bytes
}

/// What the kernel told a program at its start. It is full of random addresses, and forks inherit it.
pub fn auxiliary_vector(tid: Tid) -> Option<Vec<u8>> {
    read(tid, "auxv").ok()
}

/// A system call in which a task is asleep or stopped.
#[derive(Clone, Copy, PartialEq)]
pub struct SystemCall {
    pub number: i64,
    pub first_argument: u64,
    /// The second to the fourth.
    pub more_arguments: [u64; 3],
    pub stack_pointer: u64,
    pub return_address: u64,
}

impl SystemCall {
    /// Asking does not disturb the task.
    pub fn of(tid: Tid) -> Option<Self> {
        let line = read(tid, "syscall").ok()?;
        let fields: Vec<_> = str::from_utf8(&line).ok()?.split_whitespace().collect();
        let [number, first, second, third, fourth, _, _, stack, next] = fields[..] else { return None };
        let hex = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        Some(Self {
            number: number.parse().ok()?,
            first_argument: hex(first)?,
            more_arguments: [hex(second)?, hex(third)?, hex(fourth)?],
            stack_pointer: hex(stack)?,
            return_address: hex(next)?,
        })
    }
}

/// Tells whether a process that has stopped for job control is still stopped.
pub struct JobState(File);

impl JobState {
    pub fn open(pid: Pid) -> io::Result<Self> {
        File::open(path(pid.leader(), "status")).map(Self)
    }

    /// It does not allocate.
    pub fn is_stopped(&self) -> bool {
        matches!(self.look(), (Some(b'T'), _) | (Some(b't'), false))
    }

    /// A traced process stays stopped until its tracer has let it take the `SIGCONT`.
    pub fn is_being_continued(&self) -> bool {
        self.look().1
    }

    fn look(&self) -> (Option<u8>, bool) {
        let mut status = [0; 16 * 1024];
        let _ = self.0.read_at(&mut status, 0);
        let pending = ["SigPnd", "ShdPnd"].into_iter().flat_map(|field| words(&status, field));
        let mut masks = pending.filter_map(|mask| u64::from_str_radix(mask, 16).ok());
        (words(&status, "State").flat_map(str::bytes).next(), masks.any(|mask| mask >> (libc::SIGCONT - 1) & 1 != 0))
    }
}
