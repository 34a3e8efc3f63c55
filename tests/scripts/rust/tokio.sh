# shellcheck shell=bash
# A tokio program has thousands of acquisitions of Rust's locks, many of them short-lived, and no finding.
# shellcheck source=tests/scripts/rust/programs.bash
source "$TESTS/scripts/rust/programs.bash"
# shellcheck disable=SC2153 # The runner sets it.
read -ra backends <<<"$BACKENDS"
example tokio_server

for backend in "${backends[@]}"; do
    exits 0 rvtrace --backend "$backend" --strict -- ./tokio_server 20
    prints '^\(12440, 80\)$'
    says '^rvtrace: no violations; saw [0-9]+ lock acquisitions \(rust_mutex [0-9]{4,}'
done
