use super::program::{BANK, Program, thread};
use super::*;

/// Compares with a file of `expected/`. With `RVTRACE_BLESS` set, it writes that file first.
#[track_caller]
fn assert_report(name: &str, report: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/report/tests/expected").join(name);
    if std::env::var_os("RVTRACE_BLESS").is_some() {
        std::fs::write(&path, report).unwrap();
    }
    assert!(report == std::fs::read_to_string(&path).unwrap(), "{} differs from:\n{report}", path.display());
}

fn inversion(program: &Program) -> String {
    program.report(Format::Text, [program.cycle(&[0, 2], None)])
}

#[test]
fn an_inversion_reads_the_same_however_it_was_built() {
    let separate = "-g && objcopy --only-keep-debug app app.debug && objcopy -S --add-gnu-debuglink=app.debug app";
    for flags in ["-g", "-g -O2", "-gdwarf-4 -O2 -gz", separate] {
        assert_report("inversion.txt", &inversion(&Program::run("bank.c", BANK, flags)));
    }
}

#[test]
fn an_inversion_as_json() {
    let program = Program::run("bank.c", BANK, "-g -gno-column-info");
    assert_report("inversion.jsonl", &program.report(Format::Json, [program.cycle(&[0, 2], None)]));
}

#[test]
fn without_source_or_debug_information_or_symbols() {
    assert_report("no_source.txt", &inversion(&Program::run("bank.c", BANK, "-g && rm bank.c")));
    assert_report("no_debug_information.txt", &inversion(&Program::run("bank.c", BANK, "")));
    assert_report("stripped.txt", &inversion(&Program::run("bank.c", BANK, "-s")));
}

#[test]
fn standard_headers_are_folded() {
    let source = "\
#include <mutex>
namespace bank {
struct Account {
    std::mutex mutex;
    void pay(Account &to) {
        mutex.lock();
        to.mutex.lock();
    }
};
}
bank::Account left, right;
int main() {
    left.pay(right);
    right.pay(left);
}
";
    assert_report("cpp_inlined.txt", &inversion(&Program::run("bank.cc", source, "-g -O2 -lstdc++")));
    assert_report("cpp_not_inlined.txt", &inversion(&Program::run("bank.cc", source, "-g -lstdc++")));
}

#[test]
fn wrappers_give_way_to_their_callers() {
    let source = "\
#include <pthread.h>
pthread_mutex_t a, b;
static inline void grab(pthread_mutex_t *lock) { pthread_mutex_lock(lock); }
int main(void) {
    grab(&a);
    grab(&b);
    grab(&b);
    grab(&a);
}
";
    assert_report("wrapper_inlined.txt", &inversion(&Program::run("app.c", source, "-g -O2")));
    assert_report("wrapper_not_inlined.txt", &inversion(&Program::run("app.c", source, "-g")));
}

#[test]
fn latent_cycles_say_why() {
    let program = Program::run("bank.c", BANK, "-g && rm bank.c");
    let gate = LockRef { address: 0x10, kind: "rwlock".into(), created_at: None, whereabouts: None };
    let reasons = [Latency::Gate(Some(gate)), Latency::SameThread, Latency::Ordered];
    assert_report("latent.txt", &program.report(Format::Text, reasons.map(|why| program.cycle(&[0, 2], Some(why)))));
}

#[test]
fn a_long_cycle_is_cut_short() {
    let source = "\
#include <pthread.h>
pthread_mutex_t forks[20];
void dine(int seat) {
    pthread_mutex_lock(&forks[seat]);
    pthread_mutex_lock(&forks[(seat + 1) % 20]);
}
int main(void) { for (int seat = 0; seat < 20; seat++) dine(seat); }
";
    let program = Program::run("table.c", source, "-g");
    let starts: Vec<_> = (0..40).step_by(2).collect();
    assert_report("long_cycle.txt", &program.report(Format::Text, [program.cycle(&starts, None)]));
}

#[test]
fn misuses() {
    let program = Program::run("bank.c", BANK, "-g");
    let (taken, stack) = (program.taken(0), program.stack(3));
    let holder = Some((thread(2), taken.site));
    let on_heap = LockRef { address: 0x10, created_at: Some(program.stack(0)[1]), ..taken.lock.clone() };
    let problems = [
        LockProblem::UnlockUnowned { thread: thread(3), lock: taken.lock.clone(), stack: stack.clone(), holder },
        LockProblem::DestroyLocked { thread: thread(3), lock: on_heap, stack, holder: None },
        LockProblem::ExitLocked { thread: thread(2), held: vec![taken, Taken { shared: true, ..program.taken(1) }] },
    ];
    assert_report("misuses.txt", &program.report(Format::Text, problems.map(|problem| program.finding(problem))));
}

#[test]
fn the_programs_text_is_escaped() {
    let source = BANK.replace("(&accounts);\n", "(/* \x1b[2J */ &accounts);\n").replace("audit", "au\u{202e}dit");
    let program = Program::run("bank.c", &source, "-g");
    let mut edges = program.edges(&[0, 2]);
    edges[0].thread.name = Some("\x1b]0;x\x07\nerror".into());
    let finding = program.finding(LockProblem::Cycle { edges, latent: None });
    assert_report("escaped.txt", &program.report(Format::Text, [finding]));
}

#[test]
fn only_a_run_that_saw_everything_is_clean() {
    let summaries = [
        summary(),
        Summary { locks: locks(4, 2), ..summary() },
        Summary { lost: 1, ..summary() },
        Summary { locks: locks(0, 0), ..summary() },
        Summary { watched: Vec::new(), ..summary() },
    ];
    let caveat = Caveat { message: "`su` is set-id".into(), help: Some("run rvtrace as its owner".into()) };
    let mut reports = String::new();
    for format in [Format::Text, Format::Json] {
        reports.extend(summaries.iter().map(|summary| written(format, summary, |_| {}).0));
        reports += &written(format, &summary(), |reporter| (0..2).for_each(|_| reporter.caveat(caveat.clone()))).0;
    }
    assert_report("summaries.txt", &reports);
}
