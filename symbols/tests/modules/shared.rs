use std::sync::Arc;

use rvtrace_symbols::{Declarations, NoLocation};

use crate::fixture::Fixture;

fn sharing(what: &str, count: usize) -> Fixture {
    Fixture::build(&format!("cc -Wa,--defsym,{what}=1,--defsym,COUNT={count} shared.s -o app"))
}

/// How many inlined copies are found, unless the module is given up.
fn copies(fixture: &Fixture) -> Option<usize> {
    let module = Arc::new(fixture.module());
    let copies = Declarations::new(Arc::clone(&module)).copies(None, &|_| true);
    assert!(copies.is_empty() || !module.has_lost_declarations());
    (!module.has_lost_declarations()).then_some(copies.len())
}

fn line_of_main(fixture: &Fixture) -> Result<u32, NoLocation> {
    let frame = fixture.symbolizer().frames(fixture.function("main")).remove(0);
    assert!(frame.function.is_some());
    frame.location.map(|location| location.line)
}

#[test]
fn any_number_of_units_may_share_whole_tables() {
    let fixture = sharing("UNITS", 2000);
    assert_eq!((copies(&fixture), line_of_main(&fixture)), (Some(1), Ok(1)));
}

#[test]
fn lines_that_cost_too_much_are_damaged() {
    for what in ["ABBREVIATIONS", "LINE_TABLES", "RANGES", "ATTRIBUTES"] {
        assert_eq!(line_of_main(&sharing(what, 10)), Ok(1), "{what}");
        assert_eq!(line_of_main(&sharing(what, 4000)), Err(NoLocation::Damaged), "{what}");
    }
}

#[test]
fn copies_that_cost_too_much_are_given_up_altogether() {
    for (what, few) in [("LOCATIONS", 11), ("PARAMETERS", 11), ("STRINGS", 1), ("CODE", 1)] {
        assert_eq!(copies(&sharing(what, 10)), Some(few), "{what}");
        assert_eq!(copies(&sharing(what, 3000)), None, "{what}");
    }
}
