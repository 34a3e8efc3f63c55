# shellcheck shell=bash
# The example's image, built by buildah and run by runc with the default capabilities and seccomp filter.
type buildah runc &>/dev/null || ignore 'it needs buildah and runc'
# shellcheck source=tests/scripts/service/apart.bash
source "$TESTS/scripts/service/apart.bash"
mount -t tmpfs caches /var/lib
mkdir /run/context /run/base
export TMPDIR=/run
buildah() { command buildah --root /run/images --runroot /run/containers --storage-driver vfs "$@"; }

install -D app /run/base/usr/local/bin/app
ldd app rvtrace | grep -o '/[^ ]*' | xargs cp --parents --dereference --update --target-directory /run/base
{
    base=$(buildah from scratch)
    buildah add "$base" /run/base /
    buildah commit --quiet "$base" base
    cp "$examples/Containerfile" rvtrace /run/context
    buildah build --pull-never --build-arg BASE=base --tag watched /run/context
} >err 2>&1
container=$(buildah from --pull-never watched)
format='{{range .OCIv1.Config.Entrypoint}}{{println .}}{{end}}{{range .OCIv1.Config.Cmd}}{{println .}}{{end}}'
mapfile -t command < <(buildah inspect --format "$format" "$container" | grep .)
buildah run --runtime runc --isolation oci --network host "$container" "${command[@]}" >out 2>err &
runtime=$!

soon grep -q ready out
prints '^ready as 1$'
for process in /proc/[0-9]*; do [[ $(cat "$process/comm" 2>/dev/null) != app ]] || pid=${process#/proc/}; done
[[ $(stat -c %u "/proc/$pid") == 65534 ]]
grep -q '^Seccomp:.2' "/proc/$pid/status"
kill -HUP "$pid"
soon counts_violation

kill "$pid"
wait "$runtime"
says 'error\[lock_order\]' '1 error'
never_says 'warning'
