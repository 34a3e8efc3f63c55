use std::fs::{self, File};
use std::sync::Arc;

use rvtrace_symbols::{Address, Declarations, Module, Symbolizer, TypeId, TypeKind};

use crate::fixture::Fixture;

const ROUNDS: usize = 1000;
/// Without page padding, most changes hit something that is read.
const UNPADDED: &str = "-Wl,-z,noseparate-code,-z,norelro";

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

/// Asks about every declaration, and says whether a function had a prototype.
fn ask_for_declarations(module: Module) -> bool {
    let module = Arc::new(module);
    let declarations = Declarations::new(Arc::clone(&module));
    let mut types: Vec<TypeId> =
        module.variables().filter_map(|it| declarations.type_of_variable(it.address)).collect();
    _ = module.variables().filter_map(|variable| module.slot_target(variable.address)).count();
    _ = (declarations.copies(None, &|_| true), declarations.copies(Some(&["charge", "tip"]), &|_| true));
    for function in module.functions() {
        _ = declarations.rearranged(function.address);
        types.extend(declarations.signature(function.address).into_iter().flat_map(|it| it.integers).flatten());
    }
    for ty in types {
        let ty = if let TypeKind::Pointer(Some(target)) = declarations.kind(ty) { target } else { ty };
        _ = (declarations.type_name(ty), declarations.size(ty), declarations.field_names(ty));
    }
    module.functions().filter_map(|function| declarations.prototype(function.address)).count() > 0
}

/// Damages a module in many ways. `ask` must get an answer from some of them, but not from all.
fn damage(fixture: &Fixture, ask: impl Fn(Module) -> bool) {
    let mut seed = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % limit
    };
    let (path, intact) = (fixture.path("app"), fs::read(fixture.path("app")).unwrap());
    let mut answered = 0;
    for round in 0..ROUNDS {
        let mut bytes = intact.clone();
        for _ in 0..=below(12) {
            let start = below(bytes.len() - 8);
            bytes[start..=start + below(8)].fill([0, 0xff, below(256) as u8][below(3)]);
        }
        bytes.truncate(if round % 10 == 0 { below(bytes.len()) } else { bytes.len() });
        fs::write(&path, bytes).unwrap();
        answered += usize::from(Module::open(&File::open(&path).unwrap(), &path).is_ok_and(&ask));
    }
    assert!((ROUNDS / 20..ROUNDS).contains(&answered), "damage spared the answer in {answered} rounds");
}

#[test]
fn no_damage_causes_a_panic_or_a_hang() {
    for flags in ["-g", "-gdwarf-4 -gz"] {
        let fixture = Fixture::build(&format!("cc {flags} -O2 {UNPADDED} bank.c -o app"));
        let addresses = [fixture.first_call("outer"), fixture.address("banks", 328), fixture.address("grid", 200)];
        damage(&fixture, |module| ask_everything(module, &addresses));
    }
}

#[test]
fn damaged_declarations_cause_neither() {
    for build in ["cc -g billing.c", "cc -gdwarf-4 shapes.c opaque.c", "c++ -gdwarf-4 billing.cc", "cc -g slots.c"] {
        damage(&Fixture::build(&format!("{build} -O2 {UNPADDED} -o app")), ask_for_declarations);
    }
}

#[test]
fn no_damage_to_markers_causes_a_panic() {
    let source = "int table[4]; int main(int n) { DTRACE_PROBE3(shop, sold, n, table[1], 7); }";
    let fixture = Fixture::build(&format!("echo '{source}' | cc -w -O2 {UNPADDED} -include sys/sdt.h -xc - -o app"));
    damage(&fixture, |module| {
        module.markers().any(|marker| module.marker_arguments(&marker).iter().flatten().count() == 3)
    });
}
