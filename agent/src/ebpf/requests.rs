//! Serves the threads that ask for something, each on a thread of its own, since a tracee obeys only one.

use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use probes::bpf::{Ask, Continuation, Prefix, Realm};

use super::hold::Held;
use super::maps::Ring;
use super::reader::{Message, words_of};
use super::watched::Watched;
use super::{Session, closing, uprobes};
use crate::error::Unwatchable;
use crate::mutex::lock;
use crate::sys::ptrace::Tracee;
use crate::sys::{poll, process};
use crate::{Pid, Tid, procfs};

struct Request {
    session: Arc<Session>,
    pid: Pid,
    tid: Tid,
    realm: Realm,
    operands: [u64; 3],
}

/// It lasts as long as rvtrace does.
pub fn serve(session: &Arc<Session>, mut ring: Ring) {
    while poll::until_readable([ring.as_fd()], None) {
        while let Some(item) = ring.next() {
            let &[head, ids, a, b, c] = &Vec::from_iter(words_of(&item))[..] else { continue };
            let prefix = Prefix::decode([head, ids]);
            let (pid, tid) = (Pid(prefix.pid as i32), Tid(prefix.tid as i32));
            let request = Request { session: session.clone(), pid, tid, realm: prefix.realm, operands: [a, b, c] };
            // A thread that gets no answer gives up, and counts a loss.
            let answer = move |ask| {
                request.answer(ask);
                request.session.maps.shared().is_unanswered.store(0, SeqCst);
            };
            let _ = Ask::of(prefix).map(|ask| std::thread::Builder::new().spawn(move || answer(ask)));
        }
    }
}

impl Request {
    fn answer(&self, ask: Ask) {
        let followed = match ask {
            Ask::Fork => self.fork(),
            Ask::Exec if self.would_lose_privileges() => Err(Unwatchable::Privileged),
            Ask::Exec => self.hold(false).and_then(|held| held.map_or(Ok(()), |held| Ok(self.exec(held)?))),
            Ask::Successor => self.hold(false).or(Ok(None)).and_then(|_held| Ok(self.name_successor()?)),
            Ask::Mappings => {
                let maps = procfs::Maps::read(self.tid);
                maps.into_iter().for_each(|maps| self.session.post.tell(Message::Remapped(self.pid, maps)));
                self.release();
                Ok(())
            }
            _ => return self.catch_up(ask),
        };
        let Err(reason) = followed else { return };
        // The process of a dead thread has ended, or goes on in the next program of another thread.
        if !reason.is_death() {
            self.give_up(ask, &reason);
        }
        self.release();
    }

    fn give_up(&self, ask: Ask, reason: &Unwatchable) {
        let (run, amid) = (&self.session.run, "it was started by a signal handler, amid the start of another");
        let (reason, help) = match procfs::is_traced_by_agent(self.tid) {
            true => (amid.into(), "use `--backend inline`".into()),
            false => (reason.to_string(), reason.help()),
        };
        if ask != Ask::Exec {
            return run.unwatched(self.pid, format!("a process that {} starts", procfs::name(self.pid)), reason, help);
        }
        run.unentered(self.tid, self.path(), reason, help);
        // A uprobe would swallow a debugger's breakpoint at the same place in the next program.
        let links = self.session.find(self.pid).map(|watched| lock(&watched).take_links());
        self.session.post.tell(Message::Leave(self.pid));
        closing::begin(links.unwrap_or_default());
    }

    fn hold(&self, with_offspring: bool) -> Result<Option<Held>, Unwatchable> {
        // One that has given up may be in any system call by now, and some fail if they are interrupted.
        if !self.is_waiting() {
            return Ok(None);
        }
        // The kernel refuses one that was killed meanwhile as it would a forbidden one.
        let tracee = match if with_offspring { Tracee::seize_with_offspring(self.tid) } else { Tracee::seize(self.tid) }
        {
            Err(_) if !self.is_waiting() => return Ok(None),
            seized => seized,
        };
        tracee.and_then(|tracee| Held::new(tracee, || self.release())).map_err(Unwatchable::Ptrace)
    }

    fn is_waiting(&self) -> bool {
        lock(&self.session.tables).is_waiting(self.tid.0 as u32, self.realm)
    }

    fn release(&self) -> bool {
        lock(&self.session.tables).release(self.tid.0 as u32, self.realm)
    }

    /// A thread that is not held, as one under a debugger cannot be, waits in its probe meanwhile.
    fn catch_up(&self, ask: Ask) {
        let (session, [address, continuation, hash]) = (&*self.session, self.operands);
        let held = session.follows.then(|| self.hold(false).ok()).flatten();
        let newest = session.maps.shared().armed.load(SeqCst);
        // The reader may have yet to learn that the process runs another program.
        if ask == Ask::Room || !session.follows {
            let start = std::time::Instant::now();
            session.post.tell(Message::Nothing);
            let waited = if ask == Ask::Room { start.elapsed().as_nanos() as u64 } else { 0 };
            session.maps.shared().tallies.waited.fetch_add(waited, SeqCst);
        }
        if ask != Ask::Room && (!session.follows || session.find(self.pid).is_some()) {
            session.post.tell(Message::Describe(session.refresh(self.pid, true, &[])));
        }
        if let (Ask::ReturnAddress, Some(watched)) = (ask, session.find(self.pid)) {
            let probed = lock(&watched).probe_return_address(session, address, Continuation::decode(continuation));
            lock(&session.tables).mark_seen(hash);
            if let Err(error) = probed {
                session.maps.shared().mislaid.fetch_add(1, SeqCst);
                let reason = format!("a function leaves through a pointer, and where it returns to, {error}");
                session.run.unwatched(self.pid, procfs::name(self.pid), reason, "probe its `call`");
            }
        }
        if held.is_none() && !self.release() && session.maps.shared().armed.load(SeqCst) > newest {
            session.post.tell(Message::Gap(self.pid));
        }
    }

    fn name_successor(&self) -> io::Result<()> {
        let outlived = self.session.find(self.pid).map_or(Ok(()), |it| lock(&it).outlive(&self.session, self.tid));
        self.release();
        outlived
    }

    /// While a thread is traced, even a `SIGCHLD` that is ignored can interrupt another's `epoll_wait`. So the parent is
    /// held for its system call alone.
    fn fork(&self) -> Result<(), Unwatchable> {
        uprobes::require_spare_descriptors()?;
        let (session, Some(parent)) = (&*self.session, self.session.find(self.pid)) else {
            self.release();
            return Ok(());
        };
        let legacy = lock(&session.tables).legacy(self.pid.0 as u32, self.tid.0 as u32);
        let left_behind = lock(&session.tables).holds_of_others(self.pid.0 as u32, self.tid.0 as u32);
        let offspring = lock(&parent).offspring();
        let Some(child) = self.hold(true)?.map(Held::through_fork).transpose()?.flatten() else { return Ok(()) };
        let pid = child.tracee.pid();
        if session.find(pid).is_some() {
            session.post.tell(Message::End(pid));
        }
        legacy.map_or(Ok(()), |legacy| lock(&session.tables).inherit(legacy, pid.0 as u32))?;
        // A child of `vfork` shares its parent's locks, whose owners are still there.
        if !process::share_memory(self.tid, pid.leader()) {
            lock(&session.tables).leave_behind(pid.0 as u32, left_behind);
        }
        let copy = offspring.probe(session, pid)?;
        if copy.require_visible(session) {
            let known_as = procfs::own_id(pid.leader()).map_or(pid, |id| Pid(id.0));
            session.post.tell(Message::Forked { description: session.keep(copy), ticket: self.operands[0], known_as });
        }
        Ok(())
    }

    fn exec(&self, mut held: Held) -> io::Result<()> {
        let session = &*self.session;
        if !held.through_exec()? {
            return Ok(());
        }
        let mut next = Watched::new(session, self.pid, false);
        if let Some(earlier) = session.find(self.pid) {
            next.succeed(&mut lock(&earlier));
        }
        // The thread that made the call is the only one left, and has the id that the first one had.
        if self.tid != self.pid.leader() || !next.is_tied_to_first_thread() {
            closing::now(std::mem::replace(&mut next, Watched::new(session, self.pid, false)).take_links());
        }
        session.post.tell(Message::End(self.pid));
        session.adopt(next)
    }

    /// That of the program that it is about to run.
    fn path(&self) -> PathBuf {
        let path = procfs::Memory::open(self.tid).map(|memory| memory.read_path(self.operands[0]));
        path.ok().filter(|path| !path.as_os_str().is_empty()).unwrap_or_else(|| procfs::name(self.pid).into())
    }

    /// The kernel withholds them from a traced program, unless its tracer is root.
    fn would_lose_privileges(&self) -> bool {
        let path = || match self.path() {
            ref path if let Ok(rest) = path.strip_prefix("/") => procfs::path(self.tid, "root").join(rest),
            path => procfs::path(self.tid, "cwd").join(path),
        };
        process::identity().0 != 0 && process::is_privileged(&path()).unwrap_or(false)
    }
}
