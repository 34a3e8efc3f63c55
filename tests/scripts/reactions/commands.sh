# shellcheck shell=bash disable=SC2016,SC2153 # The command expands these, and the runner sets BACKENDS.
# A program's text reaches a command as one argument or a variable, and a storm of violations starts only so many.
# shellcheck source=tests/scripts/reactions/closes.bash
source "$TESTS/scripts/reactions/closes.bash"
read -ra backends <<<"$BACKENDS"

printf '#!/bin/sh\necho noise; cat; printf "%%s|%%s|%%s|%%s\\n" "$#" "$1" "$RVTRACE_VAR_path" "${RVTRACE_PID:+pid}" >>alerts\n' >alert
chmod +x alert
cat >spec.rv <<'END'
event opened(path: str) = call libc:open(path)
property nothing { for each path  never opened(path)  on violation run "./alert", "{path}" }
END
for backend in "${backends[@]}"; do
    rm -f alerts
    printf 'open %s\n' 'a;$(id)' -rf | exits 66 rvtrace --backend "$backend" --spec spec.rv --record run.rec -- ./closes obey
    [[ $(<alerts) == '1|a;$(id)|a;$(id)|pid' && $(<out) == $'ready\n-1\n-1' ]]
    says 'run "./alert", "a;\$\(id\)". succeeded' '.path. starts with .-., so it would be an option'
    never_says 'outlive|still running'
done

rm alerts
exits 66 rvtrace check --spec spec.rv run.rec
[[ ! -e alerts ]]
{ echo '{"event":"opened","args":["a\u0000 b"],"pid":1}'; seq -f '{"event":"opened","args":["n%g"]}' 99; } >trace.jsonl
exits 66 rvtrace check --spec spec.rv --format json trace.jsonl
[[ $(wc -l <alerts) == 20 ]]
grep -qxF '1|a� b|a� b|' alerts
prints '"count":80,.*"outcome":"left_out"'
