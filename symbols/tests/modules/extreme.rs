use rvtrace_symbols::demangle;

use crate::fixture::Fixture;

#[test]
fn neither_depth_nor_circles_overflow_the_stack_or_hang() {
    let fixture = Fixture::build("cc extreme.s -o app");
    let (mut symbolizer, declarations) = (fixture.symbolizer(), fixture.declarations());
    let names = |function| {
        Vec::from_iter(symbolizer.frames(fixture.function(function)).into_iter().map(|it| it.function.unwrap().path))
    };
    assert_eq!(names("main"), [vec!["inner"; 256], vec!["main"]].concat());
    assert_eq!(names("circular"), ["circular"]);
    assert_eq!(declarations.copies(Some(&["inner"]), &|_| true).len(), 256);
    assert!(declarations.prototype(fixture.function("main")).unwrap().ends_with("**main()"));

    let whole = fixture.address("whole", 0);
    assert_eq!(declarations.field_names(declarations.type_of_variable(whole).unwrap()), [""; 0]);
    assert_eq!(symbolizer.data_name(whole).unwrap().to_string(), "whole");
}

#[test]
fn no_name_overflows_the_stack() {
    for (start, opening, middle, closing, end) in [
        ("_Z1f", "P", "i", "", ""),
        ("_ZN", "1a", "", "", "Ev"),
        ("_ZN1a", "IiE", "", "", "Ev"),
        ("_ZN1a", "pl", "C1", "", "Ev"),
        ("_Z", "Z", "1fv", "E1g", "v"),
        ("_Z1f", "1aI", "i", "E", ""),
        ("_Z1fDT", "cl", "1g", "E", "E"),
        ("_Z1fv", ".a", "", "", ""),
        ("_R", "Nv", "C1a", "1b", ""),
        ("_RINvC1a1b", "R", "m", "", "E"),
    ] {
        for bytes in [240, 1000, 65_000, 1_000_000] {
            let count = bytes / (opening.len() + closing.len());
            demangle([start, &opening.repeat(count), middle, &closing.repeat(count), end].concat().as_bytes());
        }
    }
    let long = "a".repeat(5000);
    assert_eq!(demangle(format!("_Z5000{long}v").as_bytes()), long + "()");
}
