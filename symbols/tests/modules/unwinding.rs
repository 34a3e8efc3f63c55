use rvtrace_symbols::Address;
use rvtrace_symbols::UnwindRule::{FromBp, FromSp, Outermost, Signal};

use crate::fixture::Fixture;

#[test]
fn rules_follow_the_prologue() {
    let only_debug_frame = "sed -i '1i .cfi_sections .debug_frame' frames.s && cc bank.c frames.s -o app";
    for script in ["cc bank.c frames.s -o app", "cc -static bank.c frames.s -o app", only_debug_frame] {
        let fixture = Fixture::build(script);
        let module = fixture.module();
        for (function, offset, rule) in [
            ("from_sp", 0, Some(FromSp { cfa_offset: 8, saved_bp: None })),
            ("from_sp", 1, Some(FromSp { cfa_offset: 16, saved_bp: None })),
            ("from_bp", 1, Some(FromSp { cfa_offset: 16, saved_bp: Some(-16) })),
            ("from_bp", 4, Some(FromBp { cfa_offset: 16, saved_bp: Some(-16) })),
            ("undescribed", 0, Some(FromSp { cfa_offset: 8, saved_bp: None })),
            ("only_epilogue", 6, Some(FromSp { cfa_offset: 32, saved_bp: Some(-16) })),
            ("only_frame_pointer", 7, Some(FromBp { cfa_offset: 16, saved_bp: Some(-16) })),
            ("trampoline", 0, Some(Signal)),
            ("_start", 8, Some(Outermost)),
        ] {
            assert_eq!(module.unwind_rule(fixture.address(function, offset)), rule, "{function}+{offset}: {script}");
        }
    }
}

#[test]
fn an_entry_of_the_linkage_table_pushes_a_word() {
    // Each starts with a jump or an `endbr64`, and then a `push`.
    for (flags, pushed) in [("", 11), ("-Wl,-z,ibtplt", 10)] {
        let fixture = Fixture::build(&format!("cc -Wl,-z,lazy {flags} bank.c -o app"));
        let table = fixture.run("objdump -h app | awk '$2 == \".plt\" { printf $4 }'");
        let entry = u64::from_str_radix(&table, 16).unwrap() + 16;
        let rules = [0, pushed].map(|offset| fixture.module().unwind_rule(Address(entry + offset)));
        assert_eq!(rules, [8, 16].map(|cfa_offset| Some(FromSp { cfa_offset, saved_bp: None })), "{flags}");
    }
}

#[test]
fn regions_start_on_instructions() {
    let fixture = Fixture::build("cc bank.c frames.s -o app");
    let module = fixture.module();
    for (function, size) in [("from_sp", 3), ("undescribed", 3)] {
        let region = fixture.address(function, 0)..fixture.address(function, size);
        assert_eq!(module.code_region(fixture.address(function, 1)), Some(region));
    }
    assert_eq!(module.code_region(fixture.address("ledger", 0)), None);
}

#[test]
fn a_destructor_has_a_landing_pad() {
    let fixture = Fixture::build("c++ store.cc -o app");
    let module = fixture.module();
    let push = module.code_region(fixture.address("store::Queue::push(int)", 0)).unwrap();
    assert!(matches!(module.landing_pads(push.start)[..], [pad] if push.contains(&pad)));
    assert_eq!(module.landing_pads(fixture.address("store::risky", 0)), []);
}
