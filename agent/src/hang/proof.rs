//! Shows that the waits of a circle, which a round saw one after another, all stand at one instant.
//!
//! A sleeper must not run from before its wait is read again until after. A restless thread must be caught inside its lock
//! call, and take no lock meanwhile; one alone may, since it cannot get past the others.

use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use abi::call::Operation;
use abi::unwind::Cursor;
use foldhash::HashMap;

use super::circles::Choice;
use super::holds::Hold;
use super::sighting::Sighting;
use super::survey::{self, Survey, View};
use super::wait_graph::Tie;
use super::{files, stack};
use crate::procfs::{self, SystemCall};
use crate::sys::process;

/// The ticks and sleeps that show a restless thread to be trying, and not just waiting for a processor.
const LEAST_EFFORT: u64 = 3;
/// How much of a stack is searched for a return address where the code has no unwind rules, as in a trampoline.
const SEARCHED_BYTES: usize = 1024;

pub enum Failure {
    /// A later look may succeed.
    TooEarly,
    Refuted,
}

use Failure::{Refuted, TooEarly};

/// Gives the stacks of the first `circle` witnesses, which are the circle.
pub fn prove(choice: &Choice, witnesses: &[usize], circle: usize) -> Result<Vec<Vec<u64>>, Failure> {
    let tied = |&node: &usize| Some((choice.graph.threads[node], choice.tie(node)?));
    let threads = Vec::from_iter(witnesses.iter().filter_map(tied));
    let is_evident = |tie| matches!(tie, Tie::Owner | Tie::AbsentOwner) || tie == Tie::Refused && circle > 1;
    require(threads.iter().all(|&((_, thread), tie)| thread.is_still || is_evident(tie)), TooEarly)?;

    let mut views = HashMap::default();
    for &((survey, _), _) in &threads {
        if let Entry::Vacant(place) = views.entry(survey.process.pid) {
            place.insert((survey, View::open(&survey.process, survey.inspector.as_ref()).or(Err(Refuted))?));
        }
    }
    let sleepers = || threads.iter().map(|((_, thread), _)| thread).filter(|thread| thread.sleep.is_some());
    let switches = || sleepers().map(|thread| procfs::switches_if_asleep(thread.tid)).collect::<Option<Vec<_>>>();
    let (before, mut stacks) = (switches().ok_or(Refuted)?, Vec::new());
    for &((survey, thread), tie) in &threads {
        let view = &views[&survey.process.pid].1;
        require(tie != Tie::AbsentOwner || is_owner_absent(survey, thread), Refuted)?;
        stacks.push(match &thread.sleep {
            Some(sleep) => view.stack(&sleep.call),
            None => catch_in_call(thread, view).ok_or(Refuted)?,
        });
    }
    for (place, &((_, thread), _)) in threads.iter().enumerate().take(circle) {
        let is_lenient = |hold: &Hold| thread.sleep.is_none() && hold.operation.is(Operation::LENIENT);
        let [own, next] = [place, (place + 1) % circle].map(|it| module_of(&stacks[it], threads[it].0.0));
        // Such a lock's own module may release it inline, unseen, as CPython does before it blocks.
        require(own != next || !spun_on(thread).is_some_and(is_lenient), Refuted)?;
    }
    let mut busy = 0;
    for &((survey, thread), tie) in &threads {
        let call = thread.sleep.as_ref().and_then(|_| SystemCall::of(thread.tid));
        let again = views[&survey.process.pid].1.sight([thread.tid, thread.own_id], thread.rank, call);
        require(again.is_as(thread), Refuted)?;
        if thread.sleep.is_none() {
            let is_busy = again.holdings.acquisitions != thread.streak.acquisitions;
            busy += usize::from(is_busy);
            // No other thread shows that it cannot get the lock, so it must have been trying for long.
            if !matches!(tie, Tie::Holder(_)) || holds_what_it_wants(thread) {
                let effort = procfs::effort(thread.tid).unwrap_or(0).saturating_sub(thread.streak.effort);
                require(!is_busy, Refuted).and(require(effort >= LEAST_EFFORT, TooEarly))?;
            }
        }
    }
    let is_of_whole = threads.iter().any(|(_, tie)| matches!(tie, Tie::File | Tie::Barrier));
    let is_same = |(survey, _): &(&Survey, View)| {
        survey::identity(survey.process.pid) == survey.identity && (!is_of_whole || is_as_a_whole(survey))
    };
    require(busy <= 1 && views.values().all(is_same) && switches() == Some(before), Refuted)?;
    stacks.truncate(circle);
    Ok(stacks)
}

fn require(holds: bool, failure: Failure) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(failure) }
}

fn spun_on(thread: &Sighting) -> Option<&Hold> {
    thread.pending.first().map(|&index| &thread.holdings.holds[index])
}

/// The innermost one of a stack that is not the C library.
fn module_of<'a>(stack: &[u64], survey: &'a Survey) -> Option<&'a Path> {
    let mut modules = stack.iter().filter_map(|&pc| Some(&survey.process.layout.locate(pc)?.0.module));
    modules.find(|module| module.c_library().is_none()).map(|module| module.path())
}

fn holds_what_it_wants(thread: &Sighting) -> bool {
    spun_on(thread).is_some_and(|wanted| thread.held().any(|held| held.is_of_same_lock(wanted)))
}

/// An owner that ends after this has released its lock, which the second reading then shows.
fn is_owner_absent(survey: &Survey, thread: &Sighting) -> bool {
    thread.wait().is_some_and(|wait| {
        let is_owner = |tid| procfs::own_id(tid) == Some(wait.owner) && procfs::is_alive(tid);
        // A child of `vfork` has the locks of its parent's threads in its own memory.
        !process::share_memory(thread.tid, wait.owner) && !procfs::tasks(survey.process.pid).any(is_owner)
    })
}

/// Whether a process has the same files locked, and no new threads if all of them waited.
fn is_as_a_whole(survey: &Survey) -> bool {
    let living = survey::living_threads(survey.process.pid);
    let had = survey.outlook.as_ref().map(|outlook| &outlook.files).filter(|files| !files.is_empty());
    had.is_none_or(|had| living.first().is_some_and(|&tid| files::held_by(tid) == *had))
        && (!survey.is_wholly_waiting() || living.len() == survey.living.len())
}

/// The stack of a restless thread, if it is inside the call of its pending hold. One that runs is stopped for a moment.
fn catch_in_call(thread: &Sighting, view: &View) -> Option<Vec<u64>> {
    let site = spun_on(thread)?.site;
    let walk = move |view: &View, start: Cursor| {
        let frames = stack::frames(start, &view.process.layout, &view.memory);
        let mut stack = Vec::from_iter(frames.iter().map(|frame| frame.pc));
        let stray =
            frames.last().filter(|last| !stack.contains(&site) && view.process.layout.locate(last.pc).is_none());
        if let Some(stray) = stray {
            let words = view.memory.read_up_to(stray.sp, SEARCHED_BYTES);
            let place = words.as_chunks().0.iter().position(|&it| u64::from_le_bytes(it) == site.wrapping_add(1))?;
            let caller = Cursor { pc: site, sp: stray.sp.wrapping_add(8 * (place as u64 + 1)), bp: stack::UNKNOWN };
            stack.pop();
            stack.extend(stack::frames(caller, &view.process.layout, &view.memory).iter().map(|frame| frame.pc));
        }
        Some(stack).filter(|stack| stack.contains(&site))
    };
    let stack = match SystemCall::of(thread.tid) {
        Some(call) => walk(view, stack::start(&call)),
        None => view.inspector.as_ref().and_then(|inspector| {
            let process = view.process.clone();
            let sample = inspector.while_stopped(process.pid, Some(thread.tid), move |states| {
                let registers = &states.first()?.registers;
                let start = Cursor { pc: registers.rip, sp: registers.rsp, bp: registers.rbp };
                walk(&View::open(&process, None).ok()?, start)
            });
            sample.ok()?
        }),
    };
    thread.streak.doubts.fetch_add(stack.is_none().into(), Relaxed);
    stack
}
