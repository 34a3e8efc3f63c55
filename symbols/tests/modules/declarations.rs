use rvtrace_symbols::{Bits, Declarations, TypeId, TypeKind, may_have_path, path_of};

use crate::fixture::Fixture;

const C_BUILDS: [&str; 7] = [
    "cc -gdwarf-2 shapes.c opaque.c -o app",
    "cc -gdwarf-4 -fdebug-types-section shapes.c opaque.c -o app",
    "cc -g -fdebug-types-section shapes.c opaque.c -o app",
    "cc -g shapes.c opaque.c -o app",
    "cc -gdwarf-4 -O2 shapes.c opaque.c -o app",
    "cc -g -O2 -flto -rdynamic shapes.c opaque.c -o app",
    "cc -g shapes.c opaque.c -o app && cp app twin && dwz -m shared app twin",
];

/// A signature as `integers; floats; result`, with `_` for `None`.
fn signature(fixture: &Fixture, path: &str) -> String {
    let declarations = fixture.declarations();
    let name = |ty: &Option<TypeId>| ty.map_or("_".into(), |ty| declarations.type_name(ty));
    let list = |types: &[Option<TypeId>]| types.iter().map(name).collect::<Vec<_>>().join(", ");
    let found = declarations.signature(fixture.function(path)).unwrap();
    format!("{}; {}; {}", list(&found.integers), list(&found.floats), name(&found.result))
}

fn prototype(fixture: &Fixture, path: &str) -> String {
    fixture.declarations().prototype(fixture.function(path)).unwrap()
}

fn pointee(declarations: &Declarations, pointer: TypeId) -> TypeId {
    let TypeKind::Pointer(Some(target)) = declarations.kind(pointer) else { panic!("no pointer") };
    target
}

#[test]
fn c_parameters_follow_the_abi() {
    for build in C_BUILDS {
        let fixture = Fixture::build(build);
        // `dwz` drops the language of what it moves.
        let signature = |path| signature(&fixture, path).replace("struct ", "");
        assert_eq!(signature("step"), "opaque *; ; int", "{build}");
        assert_eq!(signature("nothing"), "; ; _");
        assert_eq!(signature("mixed"), "_, char, _, short int; double, _, float; large");
        assert_eq!(signature("spilled"), "int, int, int, int, int, char, _, _, _, _, long int; ; pair");
        assert_eq!(signature("packed"), "_, int; ; tight");
        assert_eq!(prototype(&fixture, "step"), "int step(opaque *statement)");
        assert_eq!(prototype(&fixture, "nothing"), "void nothing(void)");
        let lookup = "const char *const *lookup(int (*compare)(const void *, int), char (*rows)[3], ...)";
        assert_eq!(prototype(&fixture, "lookup"), lookup);
    }
}

#[test]
fn without_types_there_is_no_signature() {
    for flags in ["", "-g1"] {
        let fixture = Fixture::build(&format!("cc {flags} shapes.c -o app"));
        assert_eq!(fixture.declarations().signature(fixture.function("step")), None);
        assert_eq!(fixture.declarations().prototype(fixture.function("step")), None);
    }
}

#[test]
fn c_fields_have_places_and_kinds() {
    for build in C_BUILDS {
        let fixture = Fixture::build(build);
        let declarations = fixture.declarations();
        let packet = declarations.type_of_variable(fixture.address("packet", 0)).unwrap();
        let field = |name| declarations.field(packet, name).unwrap();
        let integer = |bytes, signed| TypeKind::Integer { bytes, signed };
        for (name, offset, bits, kind) in [
            ("urgent", 1, Some(Bits { shift: 0, width: 1 }), integer(4, false)),
            ("level", 1, Some(Bits { shift: 1, width: 11 }), integer(4, true)),
            ("source", 4, None, integer(2, false)),
            ("high", 5, None, integer(1, true)),
            ("colour", 8, None, integer(4, true)),
            ("done", 12, None, integer(1, false)),
            ("weight", 16, None, TypeKind::Float { bytes: 4 }),
            ("any", 32, None, TypeKind::Pointer(None)),
        ] {
            let found = field(name);
            assert_eq!(
                (found.offset, found.bits, declarations.kind(found.ty)),
                (offset, bits, kind),
                "{name}: {build}"
            );
        }
        let counts = field("counts").ty;
        assert!(matches!(declarations.kind(counts), TypeKind::Array(it) if declarations.kind(it) == integer(8, true)));
        assert_eq!((declarations.type_name(counts), declarations.size(counts)), ("long int[4]".into(), Some(32)));
        assert_eq!((declarations.kind(packet), declarations.field(packet, "absent")), (TypeKind::Record, None));
        let opaque = pointee(&declarations, field("hidden").ty);
        assert_eq!(declarations.field_names(opaque), ["id", "state"], "{build}");
    }
}

#[test]
fn a_packed_bit_field_may_overhang_its_storage() {
    let source = "struct __attribute__((packed)) { char tag : 7; int wide : 30; } tight; int main(void) {}";
    for build in ["cc -g", "cc -gdwarf-4", "clang -g", "clang -gdwarf-2"] {
        let fixture = Fixture::build(&format!("echo '{source}' | {build} -xc - -o app"));
        let declarations = fixture.declarations();
        let wide = declarations.field(declarations.type_of_variable(fixture.address("tight", 0)).unwrap(), "wide");
        assert_eq!(wide.map(|it| (it.offset, it.bits)), Some((0, Some(Bits { shift: 7, width: 30 }))), "{build}");
    }
}

#[test]
fn cpp_classes_follow_the_abi() {
    for build in [
        "c++ -g",
        "c++ -gdwarf-4 -O2",
        "c++ -g -fdebug-types-section",
        "clang++ -O1 -Dnoipa=used -fstandalone-debug -gdwarf-4 -fdebug-types-section",
    ] {
        let fixture = Fixture::build(&format!("{build} shapes.cc -o app"));
        assert_eq!(signature(&fixture, "shapes::hold"), "_, int; ; Holder");
        assert_eq!(signature(&fixture, "shapes::copy"), "_, int; ; Plain");
        let own = signature(&fixture, "shapes::own");
        assert!(own.starts_with("_, _, char; ; unique_ptr<int"), "{own}: {build}");
        let scale = signature(&fixture, "shapes::Derived::scale").replace("*const", "*");
        assert_eq!(scale, "const Derived *, const Base &; double; int", "{build}");
        let scale = "int shapes::Derived::scale(const Base &by, double factor)";
        assert_eq!(prototype(&fixture, "shapes::Derived::scale"), scale);
        let declarations = fixture.declarations();
        let derived = declarations.type_of_variable(fixture.address("shapes::derived", 0)).unwrap();
        assert_eq!(declarations.field_names(derived), ["shadowed", "id", "mark"]);
        assert_eq!(
            ["shadowed", "id", "mark"].map(|name| declarations.field(derived, name).unwrap().offset),
            [18, 0, 16]
        );
    }
}

#[test]
fn rust_signatures_stop_at_aggregates() {
    let fixture = Fixture::build("rustc -g --crate-name app billing.rs");
    assert_eq!(signature(&fixture, "app::Account::note"), "&mut app::Account, i64; ; Option<u64>");
    assert_eq!(signature(&fixture, "app::Account::open"), "_, i64; f64; Account");
    let note = "fn app::Account::note(self: &mut app::Account, amount: i64, text: &str, last: u8) -> Option<u64>";
    assert_eq!(prototype(&fixture, "app::Account::note"), note);
    let declarations = fixture.declarations();
    let this = declarations.signature(fixture.function("app::Account::note")).unwrap().integers[0].unwrap();
    assert_eq!(declarations.field_names(pointee(&declarations, this)), ["balance", "limits"]);
}

#[test]
fn variables_leave_out_functions_and_those_of_threads() {
    let fixture = Fixture::build("cc -Wl,--build-id=0x0a0b0c0d shapes.c -o app");
    let module = fixture.module();
    let find = |name: &[u8]| module.variables().find(|it| it.name == name).map(|it| (it.address, it.size));
    assert_eq!(find(b"packet"), Some((fixture.address("packet", 0), 72)));
    assert_eq!((find(b"per_thread"), find(b"step")), (None, None));
    assert_eq!(module.build_id(), Some(&[10, 11, 12, 13][..]));
}

#[test]
fn a_build_id_is_a_note_in_any_section_or_segment() {
    let without_sections = "dd if=/dev/zero of=app bs=1 seek=40 count=8 conv=notrunc";
    for change in ["objcopy --rename-section .note.gnu.build-id=.notes app", without_sections] {
        let fixture = Fixture::build(&format!("cc -Wl,--build-id=0x0a0b0c0d shapes.c -o app && {change}"));
        assert_eq!(fixture.module().build_id(), Some(&[10, 11, 12, 13][..]), "{change}");
    }
}

#[test]
fn the_quick_test_of_a_symbol_misses_no_path() {
    for build in [
        "cp $(c++ -print-file-name=libstdc++.so) app",
        "c++ store.cc -o app",
        "rustc --crate-name app billing.rs",
        "rustc --crate-name app -C symbol-mangling-version=v0 billing.rs",
    ] {
        let fixture = Fixture::build(build);
        let module = fixture.module();
        for symbol in module.functions().map(|it| it.name).chain(module.variables().map(|it| it.name)) {
            let path = path_of(symbol);
            for word in path.split(|it: char| !it.is_alphanumeric() && it != '_') {
                assert!(may_have_path(symbol, word), "{word} in {path}");
            }
            assert!(!may_have_path(symbol, "withdraw"));
        }
    }
}
