use std::fs::File;

use rvtrace_symbols::{Address, CLibrary, Module};

use crate::fixture::{Fixture, SEPARATE};

/// Sets `e_shoff` to 0.
const DROP_SECTION_HEADERS: &str = "dd if=/dev/zero of=app bs=1 seek=40 count=8 conv=notrunc";

#[test]
fn other_files_are_refused_with_a_reason() {
    let fixture = Fixture::build(
        "cc bank.c -o app && head -c 20 app > stub && head -c 100 app > cut && : > empty && as --32 empty -o old \
         && mkdir folder",
    );
    for (name, reason) in [
        ("bank.c", "it is not an ELF file"),
        ("empty", "it is not an ELF file"),
        ("folder", "it is not an ELF file"),
        ("old", "it is not 64-bit x86 code"),
        ("stub", "it is damaged: its header is cut short"),
        ("cut", "it is damaged: "),
    ] {
        let error = Module::open(&File::open(fixture.path(name)).unwrap(), &fixture.path(name)).unwrap_err();
        assert!(error.to_string().starts_with(reason), "{name}: {error}");
    }
}

#[test]
fn segments_give_the_bytes_at_an_address() {
    let fixture = Fixture::build("cc -shared frames.s bank.c -fPIC -Wl,-soname,libbank.so.1 -o app");
    let module = fixture.module();
    assert_eq!((module.name(), module.soname()), ("app", Some("libbank.so.1")));
    assert_eq!(module.bytes_from(fixture.address("from_sp", 0))[..3], [0x53, 0x5b, 0xc3]);
    assert!(module.bytes_from(fixture.address("forks", 0)).is_empty());
    assert!(module.bytes_from(Address(u64::MAX)).is_empty());
}

#[test]
fn exported_functions_need_no_section_headers() {
    for style in ["gnu", "sysv"] {
        let fixture = Fixture::build(&format!("cc -shared -fPIC bank.c -Wl,--hash-style={style} -o app"));
        let outer = fixture.address("outer", 0);
        fixture.run(DROP_SECTION_HEADERS);
        let module = fixture.module();
        assert!(!module.has_symbols() && !module.has_section(".text"));
        assert_eq!(module.exported_functions().find(|function| function.name == b"outer").unwrap().address, outer);
    }
}

#[test]
fn other_functions_may_be_in_a_debug_file() {
    let fixture = Fixture::build(&format!("cc bank.c -o app && {SEPARATE}"));
    let has_outer = || fixture.module().functions().any(|function| function.name == b"outer");
    assert!(has_outer());
    fixture.run("rm app.debug");
    assert!(!has_outer());
}

#[test]
fn the_c_library_is_recognised() {
    for (script, library) in [
        ("cc bank.c -o app", None),
        ("cc -static bank.c -o app", Some(CLibrary::Glibc)),
        ("cp $(cc -print-file-name=libc.so.6) app", Some(CLibrary::Glibc)),
        ("musl-gcc -static bank.c -o app", Some(CLibrary::Musl)),
    ] {
        assert_eq!(Fixture::build(script).module().c_library(), library, "{script}");
    }
}

#[test]
fn old_versions_and_resolvers_are_marked() {
    let fixture = Fixture::build("cp $(cc -print-file-name=libc.so.6) app");
    let module = fixture.module();
    let versions = module.exported_functions().filter(|function| function.name == b"memcpy");
    let mut versions: Vec<_> = versions.map(|function| (function.obsolete, function.indirect)).collect();
    versions.sort_unstable();
    assert_eq!(versions, [(false, true), (true, false)]);
}
