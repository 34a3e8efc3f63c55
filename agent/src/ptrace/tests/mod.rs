//! Each test has a scene in `subject.c`, which checks what the program sees.

mod subject;

use subject::{Subject, Symbol, soon};

use super::Breakpoint;
use crate::error::Unwatchable;
use crate::sys::process::Change;
use crate::sys::ptrace::Tracee;
use crate::sys::signal;

/// How often a race is run.
const ROUNDS: usize = 25;

#[test]
fn all_offspring_inherit_breakpoints() {
    Subject::probed("offspring").succeeds();
}

#[test]
fn own_signals_arrive_unchanged() {
    Subject::probed("own_signals").succeeds();
}

#[test]
fn ignored_signals_interrupt_nothing() {
    Subject::probed("ignored_signals").succeeds();
}

#[test]
fn a_thread_may_exec() {
    Subject::probed("thread_execs").succeeds();
}

#[test]
fn the_leader_may_have_exited() {
    Subject::probed("leaderless").succeeds();
}

#[test]
fn children_of_killed_parents_run_on() {
    Subject::probed("killed_parents").succeeds();
}

#[test]
fn no_thread_starves() {
    Subject::probed("crowd").succeeds();
}

#[test]
fn stops_hold_until_continued() {
    let mut subject = Subject::probed("stops");
    subject.go_on();
    soon(|| subject.supervisor.stop_signal(subject.pid) == Some(libc::SIGSTOP));
    signal::send(subject.pid, libc::SIGCONT);
    assert_eq!(subject.supervisor.stop_signal(subject.pid), None);
    assert_eq!(subject.end(), Change::Exited(0));
}

#[test]
fn a_busy_process_is_attached_and_let_go() {
    for _ in 0..ROUNDS {
        let mut subject = Subject::probed("busy");
        subject.next_cue();
        subject.supervisor.finish();
        assert!(!subject.is_traced());
        subject.succeeds();
    }
}

#[test]
fn an_exec_that_was_let_go_may_fail() {
    let mut subject = Subject::probed("failed_exec");
    subject.supervisor.let_exec_go(subject.tid);
    subject.next_cue();
    subject.supervisor.let_exec_go(subject.tid);
    subject.succeeds();
}

#[test]
fn changed_code_is_left_alone() {
    let subject = Subject::start("offspring");
    let breakpoint = Breakpoint { original: 0x90, ..subject.breakpoint() };
    let result = subject.supervisor.set_breakpoints(subject.tid, &subject.memory, &[breakpoint]);
    assert!(matches!(result, Err(Unwatchable::Changed)) && !subject.is_traced());
}

#[test]
fn another_tracer_is_an_error() {
    let subject = Subject::start("offspring");
    Tracee::seize(subject.tid).unwrap();
    let result = subject.supervisor.set_breakpoints(subject.tid, &subject.memory, &[subject.breakpoint()]);
    assert!(matches!(result, Err(Unwatchable::Ptrace(_))));
    assert_eq!(subject.memory.read(subject.address(Symbol::Site), 1).unwrap(), [0x55]);
}

#[test]
fn reads_and_writes_are_told_apart() {
    let mut subject = Subject::start("accesses");
    assert!(subject.watch(0, 8, true, true) && subject.watch(16, 4, true, false));
    assert!(!subject.watch(8, 1, false, true));
    let variables = subject.address(Symbol::Variables);
    subject.supervisor.forget(subject.tid, variables..variables + 1);
    assert!(subject.watch(0, 8, true, true));
    subject.supervisor.forget(subject.tid, variables..variables + 32);
    assert!(subject.watch(9, 1, false, true) && subject.watch(0, 8, true, true));
    subject.next_cue();
    subject.supervisor.forget(subject.tid, variables..variables + 32);
    subject.succeeds();
}

#[test]
fn running_writers_are_watched_and_let_go() {
    for _ in 0..ROUNDS {
        let mut subject = Subject::start("writers");
        assert!(subject.watch(0, 8, false, true));
        subject.next_cue();
        subject.supervisor.finish();
        subject.succeeds();
    }
}

#[test]
fn a_sleeper_notices_nothing() {
    let subject = Subject::start("sleeper");
    assert!(subject.jump(Symbol::Site) && subject.watch(0, 8, false, true));
    subject.supervisor.finish();
    subject.succeeds();
}

#[test]
fn a_jump_goes_into_running_code() {
    for is_traced in [false, true].repeat(ROUNDS) {
        let mut subject = Subject::start("busy");
        assert!(!is_traced || subject.watch(0, 8, false, true));
        assert!(subject.jump(Symbol::Site));
        assert_eq!(subject.is_traced(), is_traced);
        subject.next_cue();
        subject.succeeds();
    }
}

#[test]
fn an_occupied_window_is_left_alone() {
    let subject = Subject::start("occupied");
    let code = || subject.memory.read(subject.address(Symbol::SleepingSite), 5).unwrap();
    let before = code();
    assert!(!subject.jump(Symbol::SleepingSite));
    assert_eq!(code(), before);
    subject.succeeds();
}
