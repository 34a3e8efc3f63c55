use rvtrace_symbols::{Address, Frame, NoLocation};

use crate::fixture::{Fixture, SEPARATE};

const WITH_LINES: [&str; 2] = ["inner bank.c:21:5", "outer bank.c:25:5"];

fn describe(frames: Vec<Frame>) -> Vec<String> {
    let describe = |Frame { function, location }| {
        let function = function.map_or("?".into(), |function| function.full);
        match location {
            Ok(at) => {
                format!("{function} {}:{}:{}", at.file.file_name().unwrap().display(), at.line, at.column.unwrap())
            }
            Err(why) => format!("{function} {why:?}"),
        }
    };
    frames.into_iter().map(describe).collect()
}

/// The frames of the call in `outer`, once `script` has changed the built program.
fn frames_after(flags: &str, script: &str) -> Vec<String> {
    let fixture = Fixture::build(&format!("cc {flags} bank.c -o app"));
    let call = fixture.first_call("outer");
    fixture.run(script);
    describe(fixture.symbolizer().frames(call))
}

#[test]
fn inlined_calls_have_frames_of_their_own() {
    for flags in ["-g", "-g -O2", "-gdwarf-4 -O2 -no-pie", "-g -O2 -static", "-g -O2 -flto"] {
        assert_eq!(frames_after(flags, ""), WITH_LINES, "{flags}");
    }
}

#[test]
fn every_version_and_form_gives_the_same_frames() {
    // clang numbers the unit's own file 0, and lists no code in `.debug_aranges`.
    for build in ["cc -gdwarf-2", "cc -g -gdwarf64", "cc -g -fdebug-prefix-map=$PWD=top", "clang -g", "clang -gdwarf-4"]
    {
        let fixture = Fixture::build(&format!("{build} -w -Dnoipa=optnone,noinline -ffunction-sections bank.c -o app"));
        let frames = fixture.symbolizer().frames(fixture.first_call("outer"));
        let file = if build.ends_with("=top") { "top/bank.c".into() } else { fixture.path("bank.c") };
        assert!(frames.iter().all(|frame| frame.location.as_ref().is_ok_and(|at| at.file == file)), "{frames:?}");
        assert_eq!(describe(frames), WITH_LINES, "{build}");
    }
    assert_eq!(frames_after("-g -gsplit-dwarf", ""), ["outer bank.c:21:5"]);
}

#[test]
fn sections_may_be_compressed() {
    for method in ["zlib", "zlib-gnu", "zstd"] {
        assert_eq!(frames_after("-g -O2", &format!("objcopy --compress-debug-sections={method} app")), WITH_LINES);
    }
}

#[test]
fn debug_files_are_found_by_their_link() {
    for flags in ["-g -O2 -Wl,--build-id", "-g -O2 -Wl,--build-id=none"] {
        assert_eq!(frames_after(flags, SEPARATE), WITH_LINES);
        assert_eq!(frames_after(flags, &format!("{SEPARATE} && mkdir .debug && mv app.debug .debug")), WITH_LINES);
        for replacement in ["cc -g bank.c -o app.debug", "mkfifo app.debug", "true"] {
            assert_eq!(frames_after(flags, &format!("{SEPARATE} && rm app.debug && {replacement}")), ["? NoDebugInfo"]);
        }
    }
}

#[test]
fn supplementary_files_are_read() {
    for dwz in ["dwz", "dwz --dwarf-5"] {
        assert_eq!(
            frames_after("-g -O2", &format!("cp app twin && {dwz} -m shared app twin && {SEPARATE}")),
            WITH_LINES
        );
    }
}

#[test]
fn a_frame_without_a_line_says_why() {
    assert_eq!(frames_after("-O2", ""), ["outer NoDebugInfo"]);
    assert_eq!(frames_after("-O2 -rdynamic", "strip app"), ["outer NoDebugInfo"]);
    let spoil = "echo spoilt > junk && objcopy --update-section .debug_info=junk app";
    assert_eq!(frames_after("-g", spoil), ["outer Damaged"]);

    let fixture = Fixture::build("cc -g bank.c -o app");
    let symbolizer = fixture.symbolizer();
    assert_eq!(describe(symbolizer.frames(fixture.address("_start", 1))), ["_start NotCovered"]);
    assert_eq!(describe(symbolizer.frames(Address(u64::MAX))), ["? NotCovered"]);
    assert_eq!(symbolizer.symbol_frame(fixture.first_call("outer")).location, Err(NoLocation::NotRead));
}

#[test]
fn cpp_functions_have_their_full_names() {
    let fixture = Fixture::build("c++ -g store.cc -o app");
    let name = |symbol| {
        let function = fixture.symbolizer().frames(fixture.address(symbol, 0)).remove(0).function.unwrap();
        [function.full, function.path]
    };
    assert_eq!(name("store::Queue::push(int)"), ["store::Queue::push(int)", "store::Queue::push"]);
    assert_eq!(name("main::{lambda"), ["main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()"]);
}

#[test]
fn rust_functions_have_no_hash() {
    let fixture = Fixture::build("echo 'fn main() {}' > app.rs && rustc -g app.rs");
    assert_eq!(describe(fixture.symbolizer().frames(fixture.address("app::main", 0))), ["app::main app.rs:1:13"]);
}
