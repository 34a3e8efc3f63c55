use rvtrace_symbols::{Arithmetic, Copied, Declarations, TypeId, TypeKind, Whereabouts};

use crate::fixture::{Fixture, SEPARATE};

const SHARE: &str = "cp app twin && dwz -m shared app twin";

fn copies_of(declarations: &Declarations, paths: &[&str]) -> Vec<Copied> {
    let fragments: Vec<_> = paths.iter().map(|path| path.rsplit("::").next().unwrap()).collect();
    let copies = declarations.copies(Some(&fragments), &|path| paths.contains(&path));
    assert_eq!(copies, declarations.copies(None, &|path| paths.contains(&path)));
    copies
}

fn in_c(value: &Whereabouts) -> String {
    match value {
        Whereabouts::Constant(number) => format!("{number}UL"),
        Whereabouts::Register(number) => format!("reg({number})"),
        Whereabouts::Address(address) => format!("(bias + {})", address.0),
        Whereabouts::Load(address, bytes) => format!("load({}, {bytes})", in_c(address)),
        Whereabouts::Binary(operation, left, right) => {
            let sign = ["+", "-", "*", "&", "|", "^", "<<", ">>", ">>"][*operation as usize];
            let cast = if *operation == Arithmetic::ShiftRightSigned { "(long)" } else { "" };
            format!("(word)({cast}{} {sign} {})", in_c(left), in_c(right))
        }
    }
}

/// A C statement that prints an argument, or `?` if it is not to be had. Pointers vary, and are left out.
fn print(declarations: &Declarations, ty: TypeId, value: Option<&Whereabouts>) -> String {
    match (declarations.kind(ty), value.map(in_c)) {
        (TypeKind::Pointer(_), _) => String::new(),
        (_, None) => r#"printf(" ?");"#.into(),
        (TypeKind::Integer { bytes, .. }, Some(value)) => {
            format!(r#"printf(" %ld", (long)(int{}_t){value});"#, bytes * 8)
        }
        (_, Some(value)) => format!(r#"printf(" %g", as_double({value}));"#),
    }
}

/// Runs the program, and lists each entry into one of `copies` with its arguments.
fn watch(fixture: &Fixture, declarations: &Declarations, copies: &[Copied]) -> Vec<String> {
    let report = |copy: &Copied| {
        let types = copy.signature.integers.iter().chain(&copy.signature.floats);
        let arguments = types.zip(copy.integers.iter().chain(&copy.floats));
        let prints: String =
            arguments.filter_map(|(ty, value)| Some(print(declarations, (*ty)?, value.as_ref()))).collect();
        format!(r#"if (address == {}) {{ printf("{}"); {prints} puts(""); }}"#, copy.entry.0, copy.path)
    };
    let addresses: String = copies.iter().map(|copy| format!("{}, ", copy.entry.0)).collect();
    let reports: String = copies.iter().map(report).collect();
    let probes = format!("word addresses[] = {{{addresses}0}}; static void report(word address) {{ {reports} }}");
    std::fs::write(fixture.path("probes.h"), probes).unwrap();
    let output = fixture.run("cc -shared -fPIC watch.c -o watch.so && LD_PRELOAD=./watch.so ./app");
    output.lines().map(str::to_owned).collect()
}

fn calls(fixture: &Fixture, paths: &[&str]) -> Vec<String> {
    let declarations = fixture.declarations();
    let copies = copies_of(&declarations, paths);
    assert!(copies.iter().all(|copy| !copy.is_in_doubt), "{paths:?}");
    watch(fixture, &declarations, &copies)
}

#[test]
fn inlined_c_functions_have_their_arguments() {
    for build in [
        "cc -g billing.c -o app",
        "cc -g -O2 billing.c -o app",
        "cc -g -O2 -fno-omit-frame-pointer -no-pie -gz billing.c -o app",
        "cc -gdwarf-4 -O2 billing.c -o app",
        "cc -g -O2 -flto billing.c -o app",
        "cc -g -O3 -ffunction-sections -Wl,--gc-sections billing.c -o app",
        &format!("cc -g -O2 billing.c -o app && {SHARE} && {SEPARATE}"),
    ] {
        let found = calls(&Fixture::build(build), &["charge", "tip"]);
        assert_eq!(found, ["charge 1 -7 1.5", "charge 2 40 0.25", "tip 1"], "{build}");
    }
}

#[test]
fn a_slot_that_may_not_be_filled_yet_is_not_read() {
    assert_eq!(calls(&Fixture::build("cc -g billing.c -o app"), &["lend"]), ["lend 5"]);
    let optimised = calls(&Fixture::build("cc -g -O2 billing.c -o app"), &["lend"]);
    assert!(optimised == ["lend 5"] || optimised == ["lend ?"], "{optimised:?}");
}

#[test]
fn one_call_is_one_copy() {
    for flags in ["-g", "-gdwarf-4", "-g -flto"] {
        let fixture = Fixture::build(&format!("cc {flags} -O2 -fno-thread-jumps -D_FORTIFY_SOURCE=2 billing.c -o app"));
        assert_eq!(calls(&fixture, &["split"]), ["split 1 40", "split 0 40"], "{flags}");
        assert_eq!(calls(&fixture, &["rejoined"]), ["rejoined 0 40"], "{flags}");
        assert_eq!(calls(&fixture, &["cloned"]), ["cloned 3 1", "cloned 3 40"], "{flags}");
        assert_eq!(calls(&fixture, &["fine"]), ["fine 40", "fine 41", "fine 42"], "{flags}");
        assert_eq!(calls(&fixture, &["read"]), [""; 0], "{flags}");
    }
}

#[test]
fn copies_know_their_hosts() {
    let fixture = Fixture::build("cc -g -O2 billing.c -o app");
    let place = |path| {
        copies_of(&fixture.declarations(), &[path]).iter().map(|it| (it.is_inlined, it.host)).collect::<Vec<_>>()
    };
    assert_eq!(place("tip"), [(true, fixture.address("run", 0))]);
    assert_eq!(place("cloned"), [(false, fixture.address("cloned.constprop", 0))]);
    assert_eq!(place("absent"), []);
}

#[test]
fn a_jump_from_one_start_of_a_copy_to_another_leaves_it_in_doubt() {
    let declarations = Fixture::build("cc -g -O2 billing.c -o app").declarations();
    let is_in_doubt = |path| copies_of(&declarations, &[path]).iter().any(|copy| copy.is_in_doubt);
    assert_eq!(["split", "descend", "rejoined", "fine"].map(is_in_doubt), [true, true, false, false]);
}

#[test]
fn recursion_counts_at_every_depth() {
    let fixture = Fixture::build("cc -g -O2 -fno-thread-jumps billing.c -o app");
    let (declarations, whole) = (fixture.declarations(), fixture.address("descend", 0));
    let mut copies = copies_of(&declarations, &["descend"]);
    assert!(copies.iter().any(|copy| copy.is_inlined && copy.host == whole));
    if fixture.module().functions().any(|function| function.name == b"descend") {
        let integers = vec![Some(Whereabouts::Register(5))];
        copies.insert(0, Copied { entry: whole, integers, ..copies[0].clone() });
    }
    assert_eq!(watch(&fixture, &declarations, &copies), [4, 3, 2, 1, 0].map(|depth| format!("descend {depth}")));
}

#[test]
fn cpp_copies_have_the_paths_of_symbols() {
    let expected = [
        "app::Queue::Queue 2",
        "app::Queue::push 3",
        "app::Queue::operator() 4",
        "app::charge 5",
        "app::log 6 7",
        "app::(anonymous namespace)::Till::open -8",
        "app::Queue::~Queue",
    ];
    let paths = expected.map(|call| call.trim_end_matches(|it: char| it.is_ascii_digit() || " -".contains(it)));
    for (flags, then) in [("-g", "true"), ("-g -O2", "true"), ("-gdwarf-4 -O2", SHARE), ("-g -O2 -flto", "true")] {
        let fixture = Fixture::build(&format!("c++ {flags} billing.cc -o app && {then}"));
        for (path, call) in paths.into_iter().zip(expected) {
            assert_eq!(calls(&fixture, &[path]), [call], "{flags}");
        }
    }
}

#[test]
fn rust_copies_have_their_arguments() {
    for flags in ["", "-O", "-O -C dwarf-version=5 -C symbol-mangling-version=v0"] {
        let fixture = Fixture::build(&format!("rustc -g {flags} --crate-name app billing.rs"));
        let expected = ["app::billing::charge 1 -7", "app::billing::charge 1 1"];
        assert_eq!(calls(&fixture, &["app::billing::charge"]), expected, "{flags}");
        assert_eq!(calls(&fixture, &["app::Account::lend"]), ["app::Account::lend 4 1"], "{flags}");
        // Nothing says whether the constant argument comes first or second.
        let tip = if flags.is_empty() { "app::billing::tip 15 1" } else { "app::billing::tip" };
        assert_eq!(calls(&fixture, &["app::billing::tip"]), [tip], "{flags}");
        let declarations = fixture.declarations();
        let rearranged = Vec::from_iter(declarations.rearranged(fixture.function("app::refund")));
        let expected: &[&str] = if flags.is_empty() { &[] } else { &["app::refund ? 5"] };
        assert_eq!(watch(&fixture, &declarations, &rearranged), expected, "{flags}");
    }
}
