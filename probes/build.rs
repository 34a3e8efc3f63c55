//! Compiles `runtime` to the freestanding image that is injected into programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The same in every profile: the image must be small, quick and free of panics. Each vector register that it
/// uses anywhere is one more for every probe to save.
const FLAGS: &str = "--edition=2024 --target=x86_64-unknown-linux-gnu --cfg=image -Copt-level=3 -Cpanic=abort \
                     -Crelocation-model=pie -Ccodegen-units=1 -Ctarget-feature=+crt-static --cap-lints=allow \
                     -Cno-vectorize-loops -Cno-vectorize-slp";
const LINKER_FLAGS: &str = "-nostdlib -nostartfiles -Wl,-e,rvtrace_start,-z,norelro,--export-dynamic";

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let abi = out.join("libabi.rlib");
    compile("abi", &abi, &["--crate-type=rlib"]);
    let (dependency, linker_flags) = (format!("--extern=abi={}", abi.display()), format!("-Clink-args={LINKER_FLAGS}"));
    let flags = ["--crate-type=bin", "-Clto=fat", "-Cstrip=debuginfo", &dependency, &linker_flags];
    compile("runtime", &out.join("runtime"), &flags);
}

fn compile(name: &str, output: &Path, flags: &[&str]) {
    println!("cargo::rerun-if-changed={name}/src");
    let status = Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"))
        .args([format!("{name}/src/lib.rs"), format!("--crate-name={name}")])
        .args(FLAGS.split_whitespace())
        .args(flags)
        .arg("-o")
        .arg(output)
        .status();
    assert!(status.expect("rustc runs").success(), "cannot compile probes/{name}");
}
