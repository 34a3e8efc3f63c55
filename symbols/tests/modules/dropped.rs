use rvtrace_symbols::Frame;

use crate::fixture::Fixture;

#[test]
fn code_that_the_linker_dropped_is_not_seen() {
    // rustc comes with an lld.
    let lld = "-fuse-ld=lld -B$(rustc --print target-libdir)/../bin/gcc-ld";
    let in_one_unit = "-ffunction-sections -include dropped.c bank.c";
    for (compiler, linker, sources) in [
        ("cc -g", "", in_one_unit),
        ("cc -gdwarf-4", "", "dropped.c bank.c"),
        ("cc -g", "-fuse-ld=gold", "dropped.c bank.c"),
        ("clang -g -D'noipa=optnone,noinline'", lld, in_one_unit),
    ] {
        let build = format!("{compiler} -O2 -w {sources} {linker} -Wl,--gc-sections -o app");
        let fixture = Fixture::build(&build);
        let (module, symbolizer) = (fixture.module(), fixture.symbolizer());
        for function in module.functions().filter(|function| function.size > 0) {
            let (name, outermost) = (str::from_utf8(function.name).unwrap(), symbolizer.frames(function.address).pop());
            let Frame { function, location } = outermost.unwrap();
            assert_eq!(function.unwrap().path, name, "{build}");
            let is_in_source = location.ok().map(|at| at.file.ends_with("bank.c"));
            assert_eq!(is_in_source, ["main", "outer", "touch"].contains(&name).then_some(true), "{name}: {build}");
        }
        assert_eq!(fixture.declarations().copies(Some(&["pad"]), &|_| true), [], "{build}");
    }
}
