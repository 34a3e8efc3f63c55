# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# What gcc's build has saved holds for clang's.
# shellcheck source=tests/scripts/baselines/faults.bash
source "$TESTS/scripts/baselines/faults.bash"
command -v clang >/dev/null || ignore "clang is not installed"
stored=$TESTS/baselines/version_1.baseline
clang -g -O2 -w -pthread -I"$TESTS/cases" "$TESTS/programs/faults.c" -o faults
every exits 0 rvtrace --strict --baseline "$stored"
says '6 known findings;'
clang++ -std=c++17 -g -O2 -DRENUMBERED "$TESTS/programs/lambdas.cc" -o lambdas
exits 0 rvtrace --strict --baseline "$stored" -- ./lambdas
says '1 known finding;'

for level in 0 2; do
    for compiler in g++ clang++; do
        $compiler -std=c++17 -g -O$level "$TESTS/programs/with_lambda.cc" -o with
        [[ -f known ]] || exits 0 rvtrace --save-baseline known -- ./with
        exits 0 rvtrace --strict --baseline known -- ./with
        says '1 known finding;'
    done
done
