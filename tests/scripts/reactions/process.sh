# shellcheck shell=bash
# What is done to a process catches it with the offending thread still in its call.
# shellcheck source=tests/scripts/reactions/closes.bash
source "$TESTS/scripts/reactions/closes.bash"

ulimit -c 0
descriptors 'on violation dump core, signal SIGABRT'
for backend in inline ptrace; do
    exits 66 rvtrace --backend "$backend" --spec spec.rv --format json --record run.rec -- sh -c './closes stale; echo "the shell saw $?"'
    prints 'the shell saw 134'
    never_prints 'close gave'
    core=$(echo core.*)
    says "\"core\":\"$PWD/$core\"" '"outcome":"done".*"reaction":"signal SIGABRT"'
    [[ $(stat -c %a "$core") == 600 ]]
    [[ $backend != inline ]] || { exits 0 gdb -nx -batch -ex backtrace closes "$core" && prints '#1 .* close_again \(fd=.*3\)' ' main '; }
    rm "$core"
done
exits 66 rvtrace check --spec spec.rv run.rec
prints 'this is a recording, so no command is run'
[[ -z $(find . -name 'core.*') ]]

cat >spec.rv <<'END'
event taken(id: i32) = return take() -> id
property third { match taken(_); taken(_); taken(_)  on match stop, reset }
END
serve rvtrace --spec spec.rv --output err -- ./closes obey
order take 1 1
order take 2 2
echo 'take 3' >&7
soon grep -qs 'is stopped, with thread' err
says 'match\[third\]: .taken. completes the pattern'
pid=$(grep -oP 'process \K[0-9]+(?= is stopped)' err)
soon grep -q '^State:.T' "/proc/$pid/status"
if read -r -t 0 -u 8; then false; fi
kill -CONT "$pid"
answers 3
dismiss 0
