//! Attaches to a process: with all its threads stopped, gives it the runtime, each thread a block, and then the jumps.

use std::io;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use abi::own_calls::OwnCalls;
use probes::inline::Image;

use super::evict::evict;
use super::frames::Context;
use super::frozen::{Frozen, await_visit};
use super::furnish::furnish;
use super::host::Host;
use super::quiet::Quiet;
use crate::inline::family::{Family, Inbox};
use crate::inline::inject::Runtime;
use crate::inline::install::{Installed, Waiting};
use crate::inline::seccomp;
use crate::modules::{self, Catalog};
use crate::procfs::{self, Maps, Memory};
use crate::run::Run;
use crate::sys::futex::SignOfLife;
use crate::sys::process;
use crate::{Layout, Observer, Pid, Tid, Unattachable};

/// How long threads get to leave the probes of an earlier attachment.
const PATIENCE: Duration = Duration::from_secs(2);

/// Once it returns, the process has its probes and a thread of the run serves them.
pub fn join(plan: probes::Plan, pid: Pid, observer: Arc<dyn Observer>) -> Result<Arc<Run>, Unattachable> {
    let quiet = Arc::new(Quiet::new(observer));
    let run = Arc::new(Run::new(Catalog::new(plan), quiet.clone(), process::raise_limits()));
    run.attach_to(pid);
    if run.has_pulse() {
        super::pulse::start(&run)?;
    }
    let mut has_visited = false;
    let joined = Unattachable::persist(pid, || {
        // The last attempt may have left the process with the tracer.
        run.supervisor.finish();
        let layout = prepare_modules(&run, pid)?;
        let ((sender, result), run, quiet) = (mpsc::channel(), run.clone(), quiet.clone());
        std::thread::Builder::new().spawn(move || {
            let joined = || {
                let _ = sender.send(Ok(()));
                quiet.end();
            };
            serve(&run, pid, &layout, joined).unwrap_or_else(|reason| _ = sender.send(Err(reason)));
        })?;
        let visit = await_visit(pid, &result);
        has_visited = visit.is_ok();
        visit?
    });
    if joined.is_err() && has_visited {
        super::detach(&run);
    }
    joined.map(|()| run)
}

/// All that takes long is done while the process still runs.
fn prepare_modules(run: &Run, pid: Pid) -> Result<Layout, Unattachable> {
    let tid = procfs::living_task(pid).ok_or(Unattachable::Zombie)?;
    let maps = Maps::read(tid)?;
    let code = maps.iter().filter(|mapping| mapping.executable && mapping.inode != 0);
    let is_passed_over = !run.is_about(pid);
    let modules =
        code.filter_map(|it| modules::place(&run.catalog.module_of(tid, &it, is_passed_over).ok()??.module, &it));
    Image::get();
    Ok(Layout { modules: modules.collect() })
}

fn serve(run: &Arc<Run>, pid: Pid, layout: &Layout, joined: impl FnOnce()) -> Result<(), Unattachable> {
    let (start, mut nap) = (Instant::now(), Duration::from_millis(1));
    let (frozen, filters, residues) = loop {
        let frozen = Frozen::new(pid)?;
        let filters = seccomp::require(OwnCalls::OF_ATTACHMENT, seccomp::of_threads(&frozen.threads.0)?)?;
        match evict(&frozen, pid, layout) {
            Err(Unattachable::Lingering) if start.elapsed() < PATIENCE => drop(frozen),
            evicted => break (frozen, filters, evicted?),
        }
        std::thread::sleep(nap);
        nap *= 2;
    };
    let (tid, memory, has_traps) = (frozen.tid(), &frozen.memory, run.catalog.plan().may_trap());
    // The kernel's own workers have no code, and a thread in a system call is between two things.
    let own = frozen.contexts.iter().filter(|context| context.is_own() && context.code() != 0);
    let host = own.min_by_key(|context| !context.is_in_system_call()).ok_or(Unattachable::Zombie)?.thread;
    let mut host = Host::borrow(host, memory, &frozen.maps)?;
    residues.iter().try_for_each(|residue| residue.unmap(&mut host))?;
    let (runtime, arena) = furnish(&mut host, (tid, memory), None, filters, run)?;
    let inbox = Arc::new(Inbox::new(arena));
    let (_membership, header) = (run.join(inbox.clone()), inbox.arena.header());
    let _alive = SignOfLife::new(&header.agent);

    let mut installed = Installed::new(&runtime);
    let stopped = Waiting { run, runtime: &runtime, pid, tid, memory, may_map: true, frozen: Some(&frozen) };
    while let Some(room) = installed.place(&stopped, &Maps::read(tid)?)? {
        host.call(runtime.base, "map_code", [room.start, room.end - room.start])?;
        installed.room.push(room);
    }
    give_blocks(&frozen, host, &runtime)?;
    if has_traps {
        // The tracer's thread must seize them itself.
        drop(frozen);
        let tid = procfs::living_task(pid).ok_or(Unattachable::Zombie)?;
        let memory = &Memory::open(tid)?;
        let held = Waiting { run, runtime: &runtime, pid, tid, memory, may_map: false, frozen: None };
        run.supervisor.holding(tid, || installed.update(&held, || true))??;
    } else {
        installed.arm(&stopped, &frozen.maps)?;
        frozen.thaw()?;
    }
    joined();
    Family::new(run, &inbox, runtime, installed).serve();
    Ok(())
}

fn give_blocks(frozen: &Frozen, mut host: Host, runtime: &Runtime) -> io::Result<()> {
    let (threads, memory) = (frozen.contexts.iter().filter(|context| context.is_own()), &frozen.memory);
    // Probes read through FS, which a program that is only starting has yet to set.
    let stand_in = runtime.base + Image::get().offset_of("retired");
    let base_of = |context: &Context| context.thread.fs_base().ok().filter(|&base| base != 0);
    let is_renumbered = procfs::has_other_ids(frozen.tid());
    let residents = threads.clone().map(|context| {
        let (tid, base) = (context.thread.0, base_of(context));
        let Tid(tid) = if is_renumbered { procfs::own_id(tid).unwrap_or(tid) } else { tid };
        [tid as u64, base.unwrap_or(stand_in), 0]
    });
    let bytes: Vec<_> = residents.flatten().flat_map(u64::to_ne_bytes).collect();
    let list = host.call(runtime.base, "map_data", [bytes.len() as u64, 0])?;
    memory.write(list, &bytes)?;
    host.call(runtime.base, "move_in", [list, frozen.threads.0.len() as u64])?;
    drop(host);
    let residents = memory.read(list, bytes.len())?;
    threads.zip(residents.as_chunks().0.as_chunks().0).try_for_each(|(context, &[_, _, block])| {
        if base_of(context).is_none() {
            context.thread.set_fs_base(stand_in)?;
        }
        context.thread.set_gs_base(u64::from_ne_bytes(block))
    })
}
