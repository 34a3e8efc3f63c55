use fastrand::Rng;
use language::spec::Spec;

use super::{Proposal, mine};
use crate::{BlindSpot, Monitor, Value};

/// Events with their values. `gap` is an unknown past.
type Trace = Vec<(&'static str, Vec<i64>)>;

const HANDLES: &str = "event connect(db: ptr)  event disconnect(handle: ptr, status)
    event prepare(db: ptr, stmt: ptr, status)  event bind(stmt: ptr)  event step(s: ptr, status)  event finalize(stmt: ptr)";

fn play(monitor: &mut Monitor, trace: &Trace) {
    for (name, values) in trace {
        match *name {
            "gap" => monitor.allow_for(&BlindSpot::UnknownPast { process: None }),
            _ => monitor.emit(name, &Vec::from_iter(values.iter().map(|&value| Value::from(value)))).unwrap(),
        }
    }
    monitor.finish();
}

fn load(text: &str) -> Spec {
    language::load_text("mined.rv", text, &[]).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn mined(events: &str, traces: &[Trace]) -> Vec<Proposal> {
    let spec = load(events);
    let all = |listen: &dyn Fn(&mut Monitor)| {
        for trace in traces {
            let mut monitor = Monitor::new(&spec).unwrap();
            listen(&mut monitor);
            play(&mut monitor, trace);
        }
        Ok::<_, ()>(())
    };
    mine(&spec, 3, 0, all).unwrap().proposals
}

fn names(proposals: &[Proposal]) -> Vec<&str> {
    proposals.iter().map(|proposal| proposal.name.as_str()).collect()
}

fn violated(events: &str, proposals: &[Proposal], trace: &Trace) -> Vec<String> {
    let spec = load(&proposals.iter().fold(format!("{events}\n"), |text, proposal| text + &proposal.text));
    let mut monitor = Monitor::new(&spec).unwrap();
    play(&mut monitor, trace);
    monitor.violations().iter().map(|violation| spec.properties[violation.property].name.clone()).collect()
}

/// Connections and statements take their addresses from one small heap.
fn handles(seed: u64) -> Trace {
    let (mut random, mut trace) = (Rng::with_seed(seed), Trace::new());
    let mut heap = Vec::from_iter((1..6).map(|block| block << 20));
    for _ in 0..6 {
        random.shuffle(&mut heap);
        let (db, statements) = (heap[0], &heap[1..random.usize(2..6)]);
        trace.push(("connect", vec![db]));
        statements.iter().for_each(|&stmt| trace.extend([("prepare", vec![db, stmt, 0]), ("bind", vec![stmt])]));
        for _ in 0..random.usize(..8) {
            trace.push(("step", vec![*random.choice(statements).unwrap(), random.i64(100..102)]));
        }
        trace.extend(statements.iter().chain(&[0]).map(|&stmt| ("finalize", vec![stmt])));
        trace.push(("disconnect", vec![db, 0]));
    }
    trace
}

#[test]
fn kinds_that_share_a_heap_get_their_own_lifecycles_and_orders() {
    let proposals = mined(HANDLES, &[handles(1), handles(2)]);
    let mut found = names(&proposals);
    found.sort_unstable();
    assert_eq!(found, ["bind_before_step", "db_lifecycle", "stmt_lifecycle", "stmt_within_db"]);
    (3..20).for_each(|seed| assert_eq!(violated(HANDLES, &proposals, &handles(seed)), [""; 0]));

    let (db, stmt) = (7 << 20, 8 << 20);
    let event = |letter| match letter {
        'c' => ("connect", vec![db]),
        'p' => ("prepare", vec![db, stmt, 0]),
        'b' => ("bind", vec![stmt]),
        's' => ("step", vec![stmt, 100]),
        'f' => ("finalize", vec![stmt]),
        _ => ("disconnect", vec![db, 0]),
    };
    for (story, property) in [
        ("cpbffd", "stmt_lifecycle"),
        ("cpsfd", "bind_before_step"),
        ("cpbdf", "stmt_within_db"),
        ("c", "db_lifecycle"),
    ] {
        assert_eq!(violated(HANDLES, &proposals, &story.chars().map(event).collect()), [property], "{story}");
    }
}

#[test]
fn gaps_teach_nothing_wrong() {
    let mut traces = vec![handles(1), handles(2)];
    let rules = |traces: &[Trace]| {
        let text = mined(HANDLES, traces).into_iter().map(|proposal| proposal.text).collect::<String>();
        Vec::from_iter(text.lines().filter(|line| !line.starts_with("// Support")).map(String::from))
    };
    let whole = rules(&traces);
    for seed in 3..12 {
        let (mut trace, start) = (handles(seed), 3 * seed as usize - 9);
        trace.splice(start..start + 7, [("gap", vec![])]);
        traces.push(trace);
    }
    assert_eq!(rules(&traces), whole);
}

#[test]
fn descriptors_are_objects_and_statuses_are_not() {
    let events = "event open(fd, status)  event read(fd, size, status)  event close(fd, status)";
    let (mut random, mut is_open, mut trace) = (Rng::with_seed(1), [false; 6], Trace::new());
    for _ in 0..400 {
        let (fd, status) = (random.i64(0..6), random.i64(0..3));
        let was_open = is_open[fd as usize];
        is_open[fd as usize] = !was_open || random.bool();
        trace.push(match (was_open, is_open[fd as usize]) {
            (false, _) => ("open", vec![fd, status]),
            (_, true) => ("read", vec![fd, random.i64(0..9), status]),
            _ => ("close", vec![fd, status]),
        });
    }
    assert_eq!(names(&mined(events, &[trace])), ["fd_lifecycle"]);
}

#[test]
fn an_event_that_keeps_no_order_does_not_hide_a_lifecycle() {
    let events = "event lend(s: ptr)  event prepare(s: ptr)  event step(s: ptr)  event finalize(s: ptr)";
    let names = ["lend", "prepare", "step", "finalize"];
    let event = |letter| Some((*names.iter().find(|name| name.starts_with(letter))?, vec![1 << 20]));
    let trace = |story: &str| Trace::from_iter(story.chars().filter_map(event));
    // In the last, what is lent is also used.
    for story in ["l psf pssf psf psf l", "l psf l plsf psf ll pssf", "lss psf psf ls psf pssf psf"] {
        let proposals = mined(events, &vec![trace(story); 4]);
        assert_eq!(violated(events, &proposals, &trace(story)), [""; 0], "{story}");
        assert_eq!(violated(events, &proposals, &trace("psf")), [""; 0], "{story}");
        assert_eq!(violated(events, &proposals, &trace("psfs")), ["s_lifecycle"], "{story}");
    }
}

#[test]
fn an_update_spoils_the_iterators_of_its_map() {
    let events = "event create(map: ptr, it: ptr)  event update(map: ptr)  event advance(it: ptr)";
    let round = |n: i64| {
        let (map, it) = (1 + n % 2, 100 + n);
        [
            ("create", vec![map, it]),
            ("advance", vec![it]),
            ("advance", vec![it]),
            ("update", vec![map]),
            ("update", vec![map]),
        ]
    };
    let proposals = mined(events, &[(0..30).flat_map(round).collect()]);
    let stale = vec![("create", vec![1, 9]), ("update", vec![1]), ("advance", vec![9])];
    assert_eq!(violated(events, &proposals, &stale), ["it_after_update"]);
}

#[test]
fn events_with_no_objects_are_ordered_by_their_process() {
    let events = "event init()  event begin()  event commit()";
    let trace = |rounds: usize| {
        [
            vec![("init", vec![])],
            [("begin", vec![]), ("commit", vec![])].iter().cycle().take(2 * rounds).cloned().collect(),
        ]
        .concat()
    };
    assert_eq!(names(&mined(events, &[trace(20)])), ["begin_alternates_with_commit"]);
    assert!(names(&mined(events, &vec![trace(3); 10])).contains(&"init_before_begin"));
}

/// Random events have no laws, and whatever is proposed for them anyway must hold on them.
#[test]
fn noise_gives_next_to_nothing() {
    let (events, mut proposed) = ("event a(x: ptr)  event b(x: ptr, y: ptr)  event c(y: ptr)  event d()", 0);
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let values = random.i64(2..40);
        let mut event = |_| {
            let (name, parameters) = [("a", 1), ("b", 2), ("c", 1), ("d", 0)][random.usize(..4)];
            (name, Vec::from_iter((0..parameters).map(|_| random.i64(0..values))))
        };
        let traces = [(); 3].map(|()| Trace::from_iter((0..40).map(&mut event)));
        let proposals = mined(events, &traces);
        traces.iter().for_each(|trace| assert_eq!(violated(events, &proposals, trace), [""; 0], "seed {seed}"));
        proposed += proposals.len();
    }
    assert!(proposed <= 5, "{proposed}");
}
