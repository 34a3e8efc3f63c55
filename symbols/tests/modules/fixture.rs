use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use rvtrace_symbols::{Address, Declarations, Module, Symbolizer, path_of};
use tempfile::TempDir;

/// Moves the debug information of `app` to `app.debug`.
pub const SEPARATE: &str = "objcopy --only-keep-debug app app.debug && objcopy -S --add-gnu-debuglink=app.debug app";

/// A folder with a module called `app`.
pub struct Fixture(TempDir);

impl Fixture {
    /// Runs a shell script beside copies of the sources.
    pub fn build(script: &str) -> Self {
        let fixture = Self(tempfile::tempdir().unwrap());
        fixture.run(&format!("cp \"$SOURCES\"/* . && {script}"));
        fixture
    }

    pub fn run(&self, script: &str) -> String {
        let sources = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/modules/sources");
        let output = Command::new("sh").args(["-c", script]).env("SOURCES", sources).current_dir(&self.0).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn module(&self) -> Module {
        Module::open(&File::open(self.path("app")).unwrap(), &self.path("app")).unwrap()
    }

    pub fn symbolizer(&self) -> Symbolizer {
        Symbolizer::new(Arc::new(self.module()))
    }

    pub fn declarations(&self) -> Declarations {
        Declarations::new(Arc::new(self.module()))
    }

    /// The entry of the function with this path.
    pub fn function(&self, path: &str) -> Address {
        let found = self.module().functions().find(|it| path_of(it.name) == path).map(|it| it.address);
        found.unwrap_or_else(|| panic!("no {path}"))
    }

    /// Where `nm` has the first symbol whose demangled name starts with `name`, plus `offset`.
    pub fn address(&self, name: &str, offset: u64) -> Address {
        let listing = self.run("nm -C --defined-only app");
        let line = listing.lines().find(|line| line[19..].starts_with(name)).unwrap_or_else(|| panic!("no {name}"));
        Address(u64::from_str_radix(&line[..16], 16).unwrap() + offset)
    }

    /// The first call instruction of a function.
    pub fn first_call(&self, function: &str) -> Address {
        let listing = self.run(&format!("objdump --no-show-raw-insn --disassemble={function} app"));
        let (address, _) = listing.lines().find_map(|line| line.split_once(":\tcall")).unwrap();
        Address(u64::from_str_radix(address.trim(), 16).unwrap())
    }
}
