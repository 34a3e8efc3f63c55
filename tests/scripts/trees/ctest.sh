# shellcheck shell=bash
# A suite that CTest runs in parallel has one report.
# shellcheck source=tests/scripts/trees/suite.bash
source "$TESTS/scripts/trees/suite.bash"
command -v ctest >/dev/null || ignore 'it needs cmake'
cmake -S "$TESTS/programs/suite" -B . -DCMAKE_C_COMPILER_FORCED=1 -DCMAKE_C_FLAGS=-w >out
cmake --build . >out

exits 66 rvtrace --format json -- ctest -j8
prints '100% tests passed'
found "lock_order: $PWD/first invert; $PWD/second invert"
exits 0 rvtrace --strict -- ctest -j8 -R calm
says '^rvtrace: no violations; '
