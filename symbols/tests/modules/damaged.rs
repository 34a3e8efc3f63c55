use std::fs::{self, File};
use std::sync::Arc;

use rvtrace_symbols::{Address, Module, Symbolizer};

use crate::fixture::Fixture;

const ROUNDS: usize = 1000;

/// Asks everything about `addresses`, and says whether one of them had a source line.
fn ask_everything(module: Module, addresses: &[Address]) -> bool {
    _ = (module.soname(), module.c_library(), module.functions().count());
    for &address in addresses {
        _ = (module.unwind_rule(address), module.code_region(address), module.landing_pads(address));
    }
    let mut symbolizer = Symbolizer::new(Arc::new(module));
    let has_line = |&address: &Address| {
        _ = symbolizer.data_name(address);
        symbolizer.frames(address)[0].location.is_ok()
    };
    addresses.iter().map(has_line).fold(false, |any, this| any | this)
}

#[test]
fn no_damage_causes_a_panic_or_a_hang() {
    let mut seed = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % limit
    };
    for flags in ["-g", "-gdwarf-4 -gz"] {
        // Without page padding, most changes hit something that is read.
        let fixture = Fixture::build(&format!("cc {flags} -O2 -Wl,-z,noseparate-code,-z,norelro bank.c -o app"));
        let addresses = [fixture.first_call("outer"), fixture.address("banks", 328), fixture.address("grid", 200)];
        let (path, intact) = (fixture.path("app"), fs::read(fixture.path("app")).unwrap());
        let mut with_lines = 0;
        for round in 0..ROUNDS {
            let mut bytes = intact.clone();
            for _ in 0..=below(12) {
                let start = below(bytes.len() - 8);
                bytes[start..=start + below(8)].fill([0, 0xff, below(256) as u8][below(3)]);
            }
            bytes.truncate(if round % 10 == 0 { below(bytes.len()) } else { bytes.len() });
            fs::write(&path, bytes).unwrap();
            let module = Module::open(&File::open(&path).unwrap(), &path);
            with_lines += usize::from(module.is_ok_and(|module| ask_everything(module, &addresses)));
        }
        assert!((ROUNDS / 20..ROUNDS).contains(&with_lines), "damage spared the lines in {with_lines} rounds");
    }
}
