# shellcheck shell=bash
# When rvtrace has more processes to watch than descriptors, it says so and holds none of them up.
read -ra backends <<<"${BACKENDS:?}"
build scripts/stress/children.c
ulimit -n 100
for backend in "${backends[@]}"; do
    exits 0 timeout -s KILL 60 rvtrace --backend "$backend" -- ./children many
    prints '^done$'
    says "ulimit -H?n"
done
