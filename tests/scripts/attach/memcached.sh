# shellcheck shell=bash
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
for backend in "${backends[@]}"; do
    /usr/bin/python3 "$TESTS/workloads/memcached_rounds.py" "$backend" 8
done
