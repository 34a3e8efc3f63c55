# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Lambdas, closures and inlined static functions keep their fingerprints.
c++ -std=c++17 -g -O0 "$TESTS/programs/lambdas.cc" -o plain
c++ -std=c++17 -g -O2 -DRENUMBERED "$TESTS/programs/lambdas.cc" -o inlined
cat >closures.rs <<'END'
use std::sync::Mutex;
static A: Mutex<u32> = Mutex::new(0);
static B: Mutex<u32> = Mutex::new(0);
fn main() {
    #[cfg(renumbered)]
    (|| drop(std::env::args()))();
    (|| drop((A.lock().unwrap(), B.lock().unwrap())))();
    backward();
}
fn backward() {
    drop((B.lock().unwrap(), A.lock().unwrap()));
}
END
rustc -g closures.rs -o old
rustc -g -O --cfg renumbered -Cmetadata=other -Csymbol-mangling-version=v0 closures.rs -o new
for program in plain inlined old new; do
    exits 0 rvtrace --strict --baseline "$TESTS/baselines/version_1.baseline" -- ./$program
    says '1 known finding;'
done
