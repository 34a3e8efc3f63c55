use rvtrace_symbols::{Address, SlotTarget};

use crate::fixture::Fixture;

/// The slots of the relocations that `readelf` lists with this text.
fn slots(fixture: &Fixture, text: &str) -> Vec<Address> {
    let listing = fixture.run(&format!("readelf -rW app | grep '{text}'"));
    listing.lines().map(|line| Address(u64::from_str_radix(&line[..16], 16).unwrap())).collect()
}

#[test]
fn slots_lead_to_own_code_resolvers_and_imports() {
    for flags in ["-pie", "-pie -fno-plt", "-pie -Wl,-z,pack-relative-relocs", "-shared", "-no-pie", "-static"] {
        let fixture = Fixture::build(&format!("cc -fPIC {flags} slots.c -o app"));
        let (module, at) = (fixture.module(), |name| fixture.address(name, 0));
        assert_eq!(module.slot_target(at("to_hidden")), Some(SlotTarget::Own(at("hidden"))), "{flags}");
        assert_eq!(module.slot_target(at("to_exported")), Some(SlotTarget::Own(at("exported"))), "{flags}");
        assert_eq!(module.slot_target(at("to_nothing")), None, "{flags}");
        let resolvers: Vec<_> =
            slots(&fixture, "IRELATIVE").iter().map(|&it| module.slot_target(it).unwrap()).collect();
        assert!(resolvers.contains(&SlotTarget::Resolver(at("choose"))), "{flags}");
        if flags != "-static" {
            assert_eq!(module.slot_target(at("to_puts")), Some(SlotTarget::Imported(b"puts")), "{flags}");
            assert_eq!(module.slot_target(slots(&fixture, "getchar")[0]), Some(SlotTarget::Imported(b"getchar")));
        }
    }
}
