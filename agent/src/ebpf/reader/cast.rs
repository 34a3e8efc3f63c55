//! The processes and threads that the ring speaks of.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use abi::record::{Head, Kind};
use foldhash::{HashMap, HashSet};
use probes::bpf::{Prefix, Realm};

use super::Reader;
use crate::collect::Record;
use crate::ebpf::watched::Description;
use crate::kernel::Kernel;
use crate::life::Life;
use crate::mutex::lock;
use crate::{Event, Inspector, Layout, Pid, Process, ProcessObserver, Progress, ThreadId, Tid, Totals, procfs};

pub const FIRST_THREAD: ThreadId = ThreadId(1);

pub struct Member {
    /// The collector's number for it.
    pub serial: u32,
    pub process: Process,
    pub layout_number: u32,
    pub observer: Box<dyn ProcessObserver>,
    life: Life,
    /// Those that are about to begin, by their thread pointers.
    pub unborn: HashMap<u64, ThreadId>,
    last_thread: u32,
    /// The latest addresses whose unwind rules its threads have asked for.
    pub awaited: VecDeque<u64>,
}

#[derive(Default)]
pub struct Thread {
    pub pid: u32,
    pub pointer: u64,
    pub name: [u64; 2],
    /// Its number in its process, and among those that use the kernel's locks, once it has needed one.
    pub ids: [Option<ThreadId>; 2],
    /// For each realm.
    pub parts: [Parts; 2],
}

/// What has come for a record that has yet to.
#[derive(Default)]
pub struct Parts {
    pub holds: Vec<[u64; 3]>,
    pub texts: Vec<Vec<u64>>,
    pub frames: Vec<u64>,
}

impl Member {
    pub fn new_thread(&mut self) -> ThreadId {
        self.last_thread += 1;
        ThreadId(self.last_thread)
    }

    /// As the collector takes it.
    pub fn record<'a>(&self, thread: ThreadId, words: &'a [u64]) -> Record<'a> {
        Record { ring: 0, process: self.serial, head: Head { kind: Kind::Event, words: 0, thread: thread.0 }, words }
    }
}

pub fn name_in(words: [u64; 2]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).take_while(|&byte| byte != 0).collect()
}

impl Reader<'_> {
    pub(super) fn members_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.members.values_mut().chain(&mut self.kernel)
    }

    fn member(&self, process: Process, life: Life) -> Member {
        let (mut observer, serial) = (self.session.run.observer.process_started(&process), self.session.new_number());
        observer.inspect_with(Inspector::of_kernel(&self.session.run, &self.session.tables));
        let (layout_number, unborn, awaited) = Default::default();
        Member { serial, process, layout_number, observer, life, unborn, awaited, last_thread: FIRST_THREAD.0 }
    }

    pub(super) fn describe(&mut self, Description { process, is_copy, layout_number, sites }: Description) {
        let pid = process.pid;
        if !self.members.contains_key(&pid) {
            let member = self.member(process.clone(), Life::of_process(pid));
            self.collector.process_started(&member.record(FIRST_THREAD, &[]), pid, &process, is_copy, 0);
            self.members.insert(pid, member);
        }
        let Some(member) = self.members.get_mut(&pid).filter(|it| it.layout_number <= layout_number) else { return };
        let has_unloaded = member.process.layout.unloaded_in(&process.layout).next().is_some();
        (member.process.layout, member.layout_number) = (process.layout, layout_number);
        member.renew_awaited_rules(&self.session.maps.shared().rules);
        // The same module may be back before the next event, or another with locks and calls at the same addresses.
        if has_unloaded && self.session.plan().has_user_locks() {
            member.observer.caught_up(&member.process);
            self.session.maps.shared().renew_all_locks();
        }
        self.collector.modules_changed(member.serial, &member.process, sites);
    }

    /// The thread's process, which may be new to the run.
    pub(super) fn process_of(&mut self, Prefix { pid, tid, .. }: Prefix) -> &mut Member {
        let pid = Pid(pid as i32);
        if !self.members.contains_key(&pid) {
            let name = self.threads.get(&tid).map(|thread| name_in(thread.name)).unwrap_or_default();
            self.describe(self.session.refresh(pid, true, &name));
        }
        self.members.get_mut(&pid).expect("it was just described")
    }

    pub(super) fn thread(&mut self, Prefix { pid, tid, .. }: Prefix) -> &mut Thread {
        let thread = self.threads.entry(tid).or_default();
        if thread.pid != pid {
            *thread = Thread { pid, ..Thread::default() };
        }
        thread
    }

    /// The number of the thread in its process, or among those that use the kernel's locks, and which that is.
    pub(super) fn identify(&mut self, prefix: Prefix, realm: Realm) -> (&mut Member, ThreadId) {
        let known = self.thread(prefix).ids[realm as usize];
        let id = known.unwrap_or_else(|| self.introduce(prefix, realm));
        let member =
            if realm == Realm::Kernel { self.kernel.as_mut() } else { self.members.get_mut(&Pid(prefix.pid as i32)) };
        (member.expect("a thread goes with its process"), id)
    }

    fn introduce(&mut self, prefix: Prefix, realm: Realm) -> ThreadId {
        let (tid, pointer) = (Tid(prefix.tid as i32), self.thread(prefix).pointer);
        let member = if realm == Realm::Kernel { self.kernel_member() } else { self.process_of(prefix) };
        let is_first = realm == Realm::User && prefix.tid == prefix.pid;
        let id =
            if is_first { FIRST_THREAD } else { member.unborn.remove(&pointer).unwrap_or_else(|| member.new_thread()) };
        if realm == Realm::Kernel {
            // No task waits for the end of another to take the kernel's locks, so all come from one that does nothing.
            member.observer.event(&member.process, FIRST_THREAD, Event::Spawned { child: id });
        }
        member.observer.event(&member.process, id, Event::ThreadStarted { tid });
        if realm == Realm::User {
            let (record, pid) = (member.record(id, &[]), member.process.pid);
            self.collector.thread_started(&record, tid, pid, 0);
        }
        self.thread(prefix).ids[realm as usize] = Some(id);
        self.tell_name(prefix, realm);
        id
    }

    pub(super) fn tell_name(&mut self, prefix: Prefix, realm: Realm) {
        let (name, (member, id)) = (name_in(self.thread(prefix).name), self.identify(prefix, realm));
        member.observer.event(&member.process, id, Event::ThreadNamed(&name));
        if realm == Realm::User {
            let record = member.record(id, &[]);
            self.collector.thread_named(&record, &name);
        }
    }

    fn kernel_member(&mut self) -> &mut Member {
        let member = self.kernel.take().unwrap_or_else(|| {
            let layout = Arc::new(Layout { modules: Vec::from_iter(self.session.kernel().map(|(it, _)| it.clone())) });
            self.member(
                Process {
                    pid: Pid(0),
                    program: Kernel::PATH.into(),
                    invocation: Default::default(),
                    layout,
                    was_running: true,
                },
                Life::Over,
            )
        });
        self.kernel.insert(member)
    }

    /// Forgets a thread that its process has been told the end of, or has ended with.
    pub(super) fn forget_thread(&mut self, tid: u32) {
        let id = self.threads.remove(&tid).and_then(|thread| thread.ids[Realm::Kernel as usize]);
        if let Some((kernel, id)) = self.kernel.as_mut().zip(id) {
            kernel.observer.event(&kernel.process, id, Event::ThreadEnded { handle: 0, held: &[] });
        }
    }

    /// The idle tasks, which have pid 0, never do.
    pub(super) fn ended(&self) -> Vec<Pid> {
        self.members.iter().filter(|(pid, member)| pid.0 != 0 && member.life.has_ended()).map(|(&pid, _)| pid).collect()
    }

    pub(super) fn gap(&mut self, pid: Pid) {
        if let Some(member) = self.members.get_mut(&pid) {
            self.collector.gap_in(member.serial);
            member.observer.event(&member.process, FIRST_THREAD, Event::Gap);
        }
    }

    /// Ends the programs of some processes. What their threads have left in the kernel is dropped if `is_stale`, which
    /// it is not if the next program may be running.
    pub(super) fn end(&mut self, pids: &[Pid], is_stale: bool) {
        if pids.is_empty() {
            return;
        }
        for &pid in pids {
            self.session.withdraw(pid).inspect(|watched| self.session.closing.later(lock(watched).take_links()));
        }
        let pids: HashSet<_> = pids.iter().map(|pid| pid.0 as u32).collect();
        if is_stale {
            self.sweep(|pid| pids.contains(&pid));
        }
        let threads = self.threads.iter().filter(|(_, thread)| pids.contains(&thread.pid));
        Vec::from_iter(threads.map(|(&tid, _)| tid)).into_iter().for_each(|tid| self.forget_thread(tid));
        let mut members: Vec<_> = pids.iter().filter_map(|&pid| self.members.remove(&Pid(pid as i32))).collect();
        members.sort_by_key(|member| member.serial);
        members.into_iter().for_each(|member| self.conclude(member));
    }

    /// Inside a pid namespace no program sees tasks being freed, so what unknown processes leave must be looked for.
    pub(super) fn sweep_strays(&mut self) {
        let known: HashSet<_> = self.members.keys().map(|pid| pid.0 as u32).collect();
        let is_stray = |pid: u32| !known.contains(&pid) && !procfs::is_running(Pid(pid as i32));
        self.sweep(is_stray);
        let strays = self.threads.iter().filter(|(_, thread)| is_stray(thread.pid));
        Vec::from_iter(strays.map(|(&tid, _)| tid)).into_iter().for_each(|tid| self.forget_thread(tid));
    }

    fn sweep(&mut self, has_ended: impl Fn(u32) -> bool) {
        let mut tables = lock(&self.session.tables);
        tables.sweep(has_ended);
        tables.sweep_marks(self.session.maps.shared().marks_made.load(Relaxed));
    }

    fn all_acquisitions(&self) -> Vec<u64> {
        (0..self.session.plan().lock_kinds()).map(|kind| self.session.maps.shared().acquisitions(kind)).collect()
    }

    fn untold(&self, all: &[u64]) -> Vec<u64> {
        let told = self.acquisitions.iter().chain(std::iter::repeat(&0));
        all.iter().zip(told).map(|(all, told)| all.wrapping_sub(*told)).collect()
    }

    fn all_lost(&self) -> u64 {
        self.lost.0 + self.session.maps.shared().mislaid.load(Relaxed)
    }

    pub(super) fn progress(&self) -> Progress {
        let Totals { acquisitions, lost, .. } = Totals::new(self.all_acquisitions(), self.all_lost());
        Progress { acquisitions, lost }
    }

    fn conclude(&mut self, member: Member) {
        let lost = self.all_lost();
        let lost = lost - std::mem::replace(&mut self.lost.1, lost);
        let all = self.all_acquisitions();
        let totals = Totals::new(self.untold(&all), lost);
        self.acquisitions = all;
        self.collector.process_ended(member.serial);
        member.observer.ended(&member.process, totals);
    }

    /// The processes that are left go on unwatched.
    pub(super) fn finish(mut self) {
        self.collector.run_ended(&[]);
        self.sweep(|_| true);
        let has_untold = self.untold(&self.all_acquisitions()).iter().any(|&count| count > 0);
        if self.members.is_empty() && (has_untold || self.all_lost() > self.lost.1) {
            self.kernel_member();
        }
        let mut members: Vec<_> = std::mem::take(&mut self.members).into_values().chain(self.kernel.take()).collect();
        members.sort_by_key(|member| member.serial);
        members.into_iter().for_each(|member| self.conclude(member));
    }
}
