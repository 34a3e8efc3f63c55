use crate::fixture::{Fixture, SEPARATE};

/// Builds a program, changes it with `script`, and checks the name at each symbol and offset.
fn assert_names(build: &str, script: &str, expected: &[(&str, u64, &str)]) {
    let fixture = Fixture::build(build);
    let addresses: Vec<_> = expected.iter().map(|&(symbol, offset, _)| fixture.address(symbol, offset)).collect();
    fixture.run(script);
    let mut symbolizer = fixture.symbolizer();
    for (address, (.., name)) in addresses.into_iter().zip(expected) {
        let found = symbolizer.data_name(address).map_or("?".into(), |name| name.to_string());
        assert_eq!(found, *name, "after {build} and {script}");
    }
}

#[test]
fn c_variables_elements_and_fields() {
    let expected = [
        ("ledger", 0, "ledger"),
        ("ledger", 4, "ledger+0x4"),
        ("forks", 0, "forks[0]"),
        ("forks", 80, "forks[2]"),
        ("grid", 200, "grid[1][2]"),
        ("left", 8, "left.mutex"),
        ("banks", 216 + 8 + 2 * 48 + 8, "banks[1].accounts[2].mutex"),
        ("banks", 152, "banks[0].table"),
        ("opaque", 0, "opaque"),
        ("spins", 12, "spins[3]"),
        ("local", 8, "local.mutex"),
    ];
    for compiler in [
        "cc -g",
        "cc -gdwarf-4 -O2",
        "cc -g -O2 -gz -static",
        "musl-gcc -g",
        "cc -gdwarf-2",
        "cc -g -fdebug-types-section",
    ] {
        assert_names(&format!("{compiler} bank.c -o app"), "", &expected);
    }
    assert_names("cc -g bank.c -o app", &format!("cp app twin && dwz -m shared app twin && {SEPARATE}"), &expected);
    assert_names("cc -g -O2 -flto bank.c -o app", "", &[("local", 8, "local.mutex")]);
}

#[test]
fn cpp_names_stop_at_the_standard_library() {
    let expected = [
        ("store::queue", 0, "store::queue.mutex"),
        ("store::queue", 40, "store::queue.readers"),
        ("store::Queue::registry", 0, "store::Queue::registry"),
        ("store::stripes", 0, "store::stripes[0]"),
        ("store::stripes", 80, "store::stripes[2]"),
        ("store::Queue::push(int)::once", 0, "store::Queue::push::once"),
        ("(anonymous namespace)::hidden", 0, "hidden"),
    ];
    assert_names("c++ -g -O2 store.cc -o app", "", &expected);
    assert_names("c++ -gdwarf-4 store.cc -o app", "", &expected);
    assert_names("c++ -gdwarf-4 -fdebug-types-section store.cc -o app", "", &expected);
}

#[test]
fn a_type_unit_goes_by_the_typedefs_of_other_units() {
    let source = "typedef struct { pthread_mutex_t mutex; } till; till *tills; int main(void) {}";
    let build = format!("echo '{source}' | cc -g -fdebug-types-section -include pthread.h -xc - -o app");
    let names = Fixture::build(&build).symbolizer().lock_names(true);
    assert!(names.contains(&"till.mutex".into()), "{names:?}");
}

#[test]
fn without_dwarf_there_is_a_symbol_and_an_offset() {
    let expected = [("ledger", 0, "ledger"), ("forks", 80, "forks+0x50"), ("local", 0, "local"), ("main", 0, "?")];
    assert_names("cc bank.c -o app", "", &expected);
    assert_names("cc bank.c -o app", "strip app", &[("ledger", 0, "?")]);
}
