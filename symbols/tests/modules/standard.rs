use rvtrace_symbols::Whereabouts::Register;

use crate::fixture::Fixture;

fn build(language: gimli::DwLang) -> Fixture {
    Fixture::build(&format!("cc -Wa,--defsym,LANGUAGE={} standard.s -o app", language.0))
}

fn size(fixture: &Fixture, variable: &str) -> Option<u64> {
    let declarations = fixture.declarations();
    declarations.size(declarations.type_of_variable(fixture.address(variable, 0)).unwrap())
}

fn name(fixture: &Fixture, variable: &str, offset: u64) -> String {
    fixture.symbolizer().data_name(fixture.address(variable, offset)).unwrap().to_string()
}

#[test]
fn the_language_gives_the_lower_bound_and_the_ordering() {
    for (language, bytes, expected) in [
        (gimli::DW_LANG_C11, 48, ["plain[1][0]", "by_row[1][0]", "by_column[1][1]"]),
        (gimli::DW_LANG_Ada95, 24, ["plain[1][1]", "by_row[1][1]", "by_column[2][0]"]),
        (gimli::DW_LANG_Fortran18, 24, ["plain[2][0]", "by_row[1][1]", "by_column[2][0]"]),
    ] {
        let fixture = build(language);
        assert_eq!(size(&fixture, "plain"), Some(bytes), "{language}");
        assert_eq!(["plain", "by_row", "by_column"].map(|it| name(&fixture, it, 16)), expected, "{language}");
    }
}

#[test]
fn arrays_have_bounds_strides_and_descriptors() {
    let fixture = build(gimli::DW_LANG_C11);
    assert_eq!(["negative", "empty", "computed"].map(|it| size(&fixture, it)), [Some(16), Some(0), None]);
    let names = ["dense", "spaced", "described"].map(|it| name(&fixture, it, 8));
    assert_eq!(names, ["dense[2]", "spaced+0x8", "described+0x8"]);
}

#[test]
fn types_and_members_may_be_described_in_other_ways() {
    let fixture = build(gimli::DW_LANG_C11);
    assert_eq!(["choice", "frozen"].map(|it| size(&fixture, it)), [Some(4); 2]);
    let declarations = fixture.declarations();
    let record = declarations.type_of_variable(fixture.address("record", 0)).unwrap();
    let offsets = ["second", "third", "shared"].map(|it| declarations.field(record, it).map(|field| field.offset));
    assert_eq!(offsets, [Some(4), Some(8), None]);
}

#[test]
fn a_default_location_holds_where_no_other_does() {
    let copies = build(gimli::DW_LANG_C11).declarations().copies(None, &|path| path == "inner");
    // Nothing says that the stack slot of the third is filled by then.
    assert_eq!(copies[0].integers, [Some(Register(5)), Some(Register(12)), None]);
}
