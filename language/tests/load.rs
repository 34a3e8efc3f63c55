//! What specs mean, how files are found, and what happens past each limit.

use std::fs;

use rvtrace_language::expression::Expression::{self, Argument, Load, Real, Whole};
use rvtrace_language::expression::{BuiltIn, Locks, Operator};
use rvtrace_language::pointcut::{Alternative, Integer, Moment, Subject};
use rvtrace_language::spec::{Layout, LockRole, OrderingRole, Spec};
use rvtrace_language::value::Type;
use rvtrace_language::{limits, load};

const I32: Option<Type> = Some(Type::Integer(Integer::INT));
const WORD: Option<Type> = Some(Type::Pointer);
const TINY: &str = "const ONE = 1\nlock tiny(l) {\n acquire = call take(l) release = call give(l) }";

/// Loads the first of these files.
fn load_files(files: &[(&str, impl AsRef<[u8]>)]) -> Result<Spec, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    load(&[folder.path().join(files[0].0)], &[("tiny", TINY)]).map_err(|error| error.to_string())
}

fn load_text(text: impl AsRef<[u8]>) -> Result<Spec, String> {
    load_files(&[("spec.rv", text)])
}

fn alternatives(items: &str, pointcut: &str) -> Vec<Alternative> {
    let spec = load_text(format!("{items} ordering o(x) {{ join = {pointcut} }}"));
    spec.unwrap_or_else(|error| panic!("{error}")).orderings.remove(0).pointcut.alternatives
}

fn event(declaration: &str) -> Alternative {
    let mut spec = load_text(format!("event {declaration}")).unwrap_or_else(|error| panic!("{error}"));
    spec.events.pop().unwrap().pointcut.unwrap().alternatives.remove(0)
}

fn value(expression: &str) -> Expression {
    alternatives("", &format!("call f(a, b, c: i64) let x = {expression}")).remove(0).values.remove(0)
}

fn binary(operator: Operator, left: Expression, right: Expression) -> Expression {
    Expression::Binary(operator, Box::new(left), Box::new(right))
}

#[track_caller]
fn assert_refused(spec: Result<Spec, String>, cause: &str) {
    let error = spec.expect_err("the spec was accepted");
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_lock_block_keeps_its_lines_in_order() {
    let text = "lock m(l) { release = call w(_, l) layout pthread_mutex_t acquire = call w(_, l, ..) }";
    let lock = load_text(text).unwrap().locks.remove(0);
    assert_eq!((lock.name.as_str(), lock.layout), ("m", Some(Layout::PosixMutex)));
    let lines: Vec<_> =
        lock.operations.iter().map(|line| (line.role, &line.pointcut.alternatives[0].values[0])).collect();
    assert_eq!(lines, [(LockRole::Release, &Argument(1, WORD)), (LockRole::Acquire, &Argument(1, WORD))]);
}

#[test]
fn names_are_replaced_by_their_values() {
    let pointcut = "return f(_, p) -> s: i32 if s != BUSY let q = p + 8 let n: i32 = *q if n let x = *q | call g(x)";
    let [first, second] = &alternatives("const HALF = 8 const BUSY = HALF * 2", pointcut)[..] else { panic!() };
    let address = || Box::new(binary(Operator::Add, Argument(1, None), Whole(8)));
    let status = Expression::Result(I32);
    assert_eq!(first.conditions, [binary(Operator::NotEqual, status, Whole(16)), Load(address(), I32)]);
    assert_eq!(first.values, [Load(address(), None)]);
    assert_eq!((first.moment, second.moment, second.conditions.len()), (Moment::Return, Moment::Call, 0));
}

#[test]
fn operators_bind_as_in_rust() {
    for (bare, grouped) in [
        ("a or b and not a == b", "a or (b and (not (a == b)))"),
        ("a & 3 == b ^ a << 1 + b * -c", "(a & 3) == (b ^ (a << (1 + (b * (-c)))))"),
        ("a - b - c", "(a - b) - c"),
        ("*a * *b", "(*a) * (*b)"),
        ("(a | b ^ c)", "(a | (b ^ c))"),
    ] {
        assert_eq!(value(bare), value(grouped), "{bare}");
    }
}

#[test]
fn a_duration_is_nanoseconds_until_it_meets_a_floating_point_number() {
    let time = || Expression::BuiltIn(BuiltIn::Time, Vec::new());
    let seconds = || binary(Operator::Divide, time(), Real(1e9));
    assert_eq!(value("time > 2 * 5ms"), binary(Operator::Less, Whole(10_000_000), time()));
    assert_eq!(value("time < 0.5"), binary(Operator::Less, seconds(), Real(0.5)));
    assert_eq!(value("time"), seconds());
}

#[test]
fn holding_takes_any_lock_a_block_a_variable_or_a_value() {
    let pointcut = "call f(x) if holding(any) if holding(tiny) if holding(ledger) if holding(x)";
    let locks = |condition| match condition {
        Expression::BuiltIn(BuiltIn::Holding(Locks::Within(variable)), _) => variable.to_string(),
        Expression::BuiltIn(BuiltIn::Holding(locks), operands) => format!("{locks:?} {}", operands.len()),
        other => panic!("{other:?}"),
    };
    let found: Vec<_> = alternatives("import tiny", pointcut).remove(0).conditions.into_iter().map(locks).collect();
    assert_eq!(found, ["Any 0", "Kind(0) 0", "ledger", "Operand 1"]);
}

#[test]
fn constants_are_folded() {
    assert_eq!(value("(0x10 | 0b1) + 0o10 + 1_000 + true - 7 / -2"), Whole(17 + 8 + 1000 + 1 + 3));
    let casts = alternatives("const A: i8 = 255 const B: u16 = -1", "call f(x) if A if B").remove(0);
    assert_eq!(casts.conditions, [Whole(-1), Whole(0xffff)]);
}

#[test]
fn targets_are_names_paths_or_globs() {
    let pointcut =
        r#"call libstdc++:a::B::~B(x) | call libglib-2.0:`f.part.0`(x) | call "db_*"(x) except "*_x", "*?y""#;
    let targets: Vec<_> = alternatives("", pointcut).into_iter().map(|alternative| alternative.target).collect();
    let shown: Vec<_> = targets.iter().map(ToString::to_string).collect();
    assert_eq!(shown, ["libstdc++:a::B::~B", "libglib-2.0:f.part.0", r#""db_*" except "*_x" except "*?y""#]);
    assert_eq!(["db_get", "db_x", "get"].map(|name| targets[2].matches(name)), [true, false, false]);
}

#[test]
fn keywords_are_contextual() {
    let text = "const const = 1 ordering lock(import) { join = call call(import, if, `not`) if if and `not` == const }";
    assert_eq!(load_text(text).unwrap().orderings[0].role, OrderingRole::Join);
}

#[test]
fn each_file_is_imported_once_even_in_a_cycle() {
    let outer =
        r#"import "sub/inner.rv" import tiny import "./sub/inner.rv" ordering o(x) { join = call f(x) if TWO }"#;
    let inner = r#"import "../outer.rv" import tiny const TWO = ONE + 1"#;
    let spec = load_files(&[("outer.rv", outer), ("sub/inner.rv", inner)]).unwrap();
    assert_eq!((spec.locks.len(), spec.orderings.len()), (1, 1));
    assert_eq!(spec.orderings[0].pointcut.alternatives[0].conditions, [Whole(2)]);
}

#[test]
fn a_file_may_hide_an_imported_constant() {
    assert_eq!(alternatives("import tiny const ONE = 7", "call f(x) if ONE")[0].conditions, [Whole(7)]);
}

#[test]
fn a_root_is_bundled_with_or_without_its_extension() {
    let spec = load(&["tiny", "tiny.rv"], &[("tiny", TINY)]).unwrap();
    let origin = &spec.locks[0].operations[0].pointcut.alternatives[0].origin;
    assert_eq!((spec.locks.len(), origin.to_string().as_str(), origin.bundled), (1, "tiny.rv:3", true));
}

#[test]
fn a_file_hides_a_bundled_spec_only_with_its_extension() {
    let locks = |import| load_files(&[("a.rv", import), ("tiny", ""), ("tiny.rv", "")]).unwrap().locks.len();
    assert_eq!([locks(r#"import "tiny""#), locks(r#"import "tiny.rv""#)], [1, 0]);
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing() {
    let text = format!("// A comment\n{TINY}\n");
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(load(&["a"], &[("a", &saved)]).unwrap(), load(&["a"], &[("a", &text)]).unwrap());
}

#[test]
fn an_error_has_its_line_however_the_file_was_saved() {
    let text = "// Café\nevent a()\nevent b(,)\n";
    let wide = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    for saved in [text.replace('\n', "\r").into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        assert_refused(load_text(saved), "spec.rv:3:9");
    }
}

#[test]
fn unreadable_files_are_named() {
    assert_refused(load_text(b"\n// caf\xe9"), "spec.rv`: line 2 is not UTF-8");
    assert_refused(load_text(b"\xe9"), "saved as UTF-8");
    let missing = load(&["tyni.rv", "tinny"], &[("tiny", TINY)]).unwrap_err().to_string();
    assert!(
        missing.contains("`tyni.rv`: there is no such file") && missing.contains("did you mean `tiny`?"),
        "{missing}"
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_refused(load_text(" ".repeat(limits::FILE_BYTES + 1)), "over the limit of 1 MiB");
    for level in ["(", "-", "1+"] {
        assert_refused(load_text(format!("const A = {}1", level.repeat(100_000))), "at most 200 levels");
    }
    let join = |pointcut: String| load_text(format!("ordering o(x) {{ join = {pointcut} }}"));
    let doubled = |times| (0..times).map(|n| format!(" let a{} = a{n} + a{n}", n + 1)).collect::<String>();
    assert_refused(join(format!("call f(x, a0) {}", doubled(60))), "over 1000 terms");
    assert_refused(join(format!("call f(x, a0) {}{}", doubled(8), " if a8".repeat(3000))), "over 1000000 terms");
    assert_refused(join(format!("call f({}x)", "_,".repeat(limits::ARGUMENTS))), "at most 32 arguments");
    assert_refused(load_text("@".repeat(1000)), "stopped checking after 20 errors");

    let chain: Vec<_> = (0..=limits::FILES).map(|n| (n.to_string(), format!("import \"{}\"", n + 1))).collect();
    let chain: Vec<_> = chain.iter().map(|(name, text)| (name.as_str(), text)).collect();
    assert_refused(load_files(&chain), "at most 256 specs");
}

#[test]
fn a_damaged_spec_never_panics() {
    let text = "import tiny const É = (1 << 4) ordering o(x) { join = return a:\"b*\"(_, x, ..) -> r: i32 if *r < É }";
    let cuts: Vec<_> = text.char_indices().map(|(offset, _)| offset).collect();
    for (index, &start) in cuts.iter().enumerate() {
        for &end in cuts[index..].iter().take(8).chain([&text.len()]) {
            let damaged = [&text[..start], &text[end..]].concat();
            if let Err(error) = load(&["damaged"], &[("damaged", &damaged), ("tiny", TINY)]) {
                assert!(error.to_string().contains("--> damaged.rv:1:"), "{error}");
            }
        }
    }
}

#[test]
fn a_prefix_picks_the_subject() {
    for (written, subject, shown) in [
        ("kernel:vfs_write", Subject::KernelFunction, "kernel:vfs_write"),
        ("kernel:\"vfs_*\"", Subject::KernelFunction, "kernel:\"vfs_*\""),
        ("tracepoint:sched:sched_switch", Subject::Tracepoint, "tracepoint:sched_switch"),
        ("usdt:libc:setjmp", Subject::Marker, "usdt:libc:setjmp"),
        ("usdt:\"gc__*\"", Subject::Marker, "usdt:\"gc__*\""),
        ("`kernel`:f", Subject::Function, "kernel:f"),
    ] {
        let target = event(&format!("e() = call {written}()")).target;
        assert_eq!((target.subject, target.to_string().as_str()), (subject, shown));
        assert!(!target.is_in_c_library());
    }
}

#[test]
fn the_arguments_of_a_marker_count_together() {
    let values = event("e(x: f64, n: i32) = call usdt:p(_, x, n)").values;
    assert_eq!(values, [Argument(1, Some(Type::Double)), Argument(2, I32)]);
}

#[test]
fn a_kernel_function_has_its_callers_in_the_kernel() {
    let written = event("e() = call kernel:f() if caller == \"g\" and cflow(kernel:h) and cflow(main)");
    let targets: Vec<_> = written.targets().iter().map(|target| target.to_string()).collect();
    assert_eq!(targets, ["kernel:f", "kernel:g", "kernel:h", "main"]);
}
