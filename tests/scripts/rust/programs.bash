# example NAME: links a program of tests/programs/crates here. `cargo test --workspace` has built it already.
example() {
    local built=$EXAMPLES/$1
    if [[ ! $built -nt $TESTS/programs/crates/$1.rs ]]; then
        (cd "$TESTS" && cargo build --quiet --locked --package rvtrace-test-programs --example "$1" \
            --target-dir "${built%/*/*/*}")
        built=${built%/*/*/*}/debug/examples/$1
    fi
    ln -s "$built" .
}
