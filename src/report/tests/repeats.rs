use super::program::{BANK, Program, thread};
use super::*;

fn errors_and_notes(findings: impl IntoIterator<Item = LockFinding>) -> (u64, u64) {
    let (_, outcome) = reported(Format::Json, findings);
    (outcome.errors, outcome.notes)
}

/// A program whose `main` has `body`.
fn program(body: &str, flags: &str) -> Program {
    let source = format!(
        "#include <pthread.h>
        #include <stdlib.h>
        #define NEST(x, y) do {{ pthread_mutex_lock(x); pthread_mutex_lock(y); }} while (0)
        pthread_mutex_t a, b, c, d, rows[4];
        static inline void both(pthread_mutex_t *x, pthread_mutex_t *y) {{ NEST(x, y); }}
        static inline void grab(pthread_mutex_t *x) {{ pthread_mutex_lock(x); }}
        static inline void outer_lock(pthread_mutex_t *x) {{ grab(x); }}
        int main(void) {{ pthread_mutex_t *heap = calloc(4, sizeof *heap); {body} }}"
    );
    Program::run("app.c", &source, flags)
}

#[test]
fn rotations_and_other_processes_repeat_a_cycle() {
    let program = Program::run("bank.c", BANK, "-s");
    let here = [program.cycle(&[0, 2], None), program.cycle(&[0, 2], None), program.cycle(&[2, 0], None)];
    let elsewhere = program.moved(0x7000_0000).cycle(&[2, 0], None);
    assert_eq!(errors_and_notes(here.into_iter().chain([elsewhere])), (1, 0));
}

#[test]
fn a_note_never_hides_an_error() {
    let program = Program::run("bank.c", BANK, "-g");
    let (note, error) = (program.cycle(&[0, 2], Some(Latency::Ordered)), program.cycle(&[0, 2], None));
    assert_eq!(errors_and_notes([note.clone(), note.clone(), error.clone()]), (1, 1));
    assert_eq!(errors_and_notes([error, note]), (1, 0));
}

#[test]
fn call_sites_and_global_names_tell_findings_apart() {
    let through = |wrapper: &str| [0, 1, 1, 0, 2, 3, 3, 2].map(|lock| format!("{wrapper}(heap + {lock});\n")).concat();
    for (body, errors) in [
        ("both(&a, &b); both(&b, &a); both(&c, &d); both(&d, &c);", 2),
        ("both(rows, rows + 1); both(rows + 1, rows); both(rows + 2, rows + 3); both(rows + 3, rows + 2);", 1),
        ("both(heap, heap + 1); both(heap + 1, heap); both(heap + 2, heap + 3); both(heap + 3, heap + 2);", 1),
        ("NEST(heap, heap + 1); NEST(heap + 1, heap); NEST(heap + 2, heap + 3); NEST(heap + 3, heap + 2);", 2),
        (&through("grab"), 2),
        (&through("outer_lock"), 2),
    ] {
        for flags in ["-g", "-g -O2"] {
            let program = program(body, flags);
            let findings = [program.cycle(&[0, 2], None), program.cycle(&[4, 6], None)];
            assert_eq!(errors_and_notes(findings), (errors, 0), "{body} with {flags}");
        }
    }
}

#[test]
fn a_misuse_is_reported_once_for_each_site_and_property() {
    let program = Program::run("bank.c", BANK, "-g");
    let lock = || program.taken(0).lock;
    let unlock = |number, call| LockProblem::UnlockUnowned {
        thread: thread(number),
        lock: lock(),
        stack: program.stack(call),
        holder: None,
    };
    let destroy = LockProblem::DestroyLocked { thread: thread(2), lock: lock(), stack: program.stack(0), holder: None };
    let problems = [unlock(2, 0), unlock(3, 0), unlock(2, 3), destroy];
    assert_eq!(errors_and_notes(problems.map(|problem| program.finding(problem))), (3, 0));
}

#[test]
fn more_findings_than_the_queue_holds_all_arrive() {
    let program = Program::run("bank.c", BANK, "-g");
    let lock = program.taken(0).lock;
    let at =
        |code| LockProblem::UnlockUnowned { thread: thread(2), lock: lock.clone(), stack: vec![code], holder: None };
    assert_eq!(errors_and_notes((0..1000).map(|code| program.finding(at(code)))), (1000, 0));
}
