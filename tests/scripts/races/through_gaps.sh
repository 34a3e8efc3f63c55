# shellcheck shell=bash
# An attached process loses creations, joins and barriers among the events that they order, and is blamed for no race.
build programs/hands_over.c
cat >spec.rv <<'END'
import locks
event used(id: i32) = call use(id)
event beat() = call libc:usleep(..)
property safe { for each id  never concurrent(used(id), used(id)) }
property is_attached { never beat()  severity note }
END
mkfifo input
./hands_over <input >ready &
program=$!
exec 7>input
soon grep -q ready ready
: >report
rvtrace --spec spec.rv --backend inline --format json --output report --pid "$program" 7>&- &
watcher=$!
soon grep -q is_attached report
for _ in 1 2 3; do
    freeze "$watcher"
    sleep 0.1
    kill -CONT "$watcher"
    sleep 0.1
done
kill -TERM "$watcher"
wait "$watcher"
exec 7>&-
wait "$program"
mv report out
prints '"lost":[1-9]' '"safe":"unknown"'
