# Runs the rest of the script in namespaces and a control group of its own, so that the files, ports and processes of the
# examples are apart from the machine's, and end with the test.
if [[ -z ${IS_APART-} ]]; then
    namespaces=(--mount --net --pid --fork --kill-child --mount-proc --cgroup)
    unshare "${namespaces[@]}" true 2>/dev/null || ignore 'it needs root, for namespaces'
    hierarchy=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) || ignore 'it needs cgroup v2'
    group=$hierarchy$(sed -n 's/^0:://p' /proc/self/cgroup)/rvtrace-test-$$
    mkdir "$group" 2>/dev/null || ignore 'it needs a control group of its own'
    # shellcheck disable=SC2317 # `soon` calls it.
    remove_group() { find "$group" -depth -type d -delete 2>/dev/null; }
    status=0
    (
        echo 0 >"$group/cgroup.procs"
        # shellcheck disable=SC2016 # The inner shell expands it.
        IS_APART=1 exec unshare "${namespaces[@]}" bash -c 'source "$TESTS/scripts/prelude.bash"; source "$0"' "$0"
    ) || status=$?
    soon remove_group
    exit "$status"
fi
mount -t tmpfs run /run
mount -t tmpfs groups /sys/fs/cgroup
mount -t cgroup2 group /sys/fs/cgroup
ip link set lo up
chmod a+rx .

# shellcheck disable=SC2034 # The scripts use it.
examples=$TESTS/../examples/service
build programs/service.c
mv service app
strip "$(command -v rvtrace)" -o rvtrace

counts_violation() {
    curl --silent --noproxy '*' http://127.0.0.1:9464/metrics | grep 'violations_total{property="lock_order".* 1$' >/dev/null
}
