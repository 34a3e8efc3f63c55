# shellcheck shell=bash
# A recording becomes trace events: marks, spans and violations on named threads.
exported() {
    exits 0 rvtrace export --output trace.json "$@"
    python3 "$TESTS/scripts/export/events.py" trace.json >out
}

cat >app.c <<'END'
#include <pthread.h>
#include <unistd.h>
pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;
int work(int depth) {
    if (depth) return work(depth - 1) + 1;
    pthread_mutex_lock(&journal);
    usleep(20000);
    pthread_mutex_unlock(&journal);
    return 7;
}
int main(void) { return work(1) != 8; }
END
cat >app.rv <<'END'
import locks
event begins(depth: i32) = call work(depth)
event ends(result: i32) = return work(..) -> result
event held(l: ptr, seconds: f64) = lock:held(l) longer 10ms let seconds = elapsed
END
cc -g -pthread app.c -o app
exits 0 rvtrace --spec app.rv --profile-locks=10ms --record app.rec -- ./app
exported --spec app.rv app.rec
long='([2-9][0-9]|[0-9]{3,})ms'
prints "^X call app $long work .*main \(app.c:11\).*\"depth\": 1, \"result\": 8" "^X call app $long work .*\"depth\": 0, \"result\": 7" \
    "^e hold app $long thread [0-9]+ holds journal .*\"l\": \"0x" "^e hold app $long holds journal \(laid end to end\)" \
    '^M __metadata app 0ms process_name \{"name": "app"\}'
[[ $(stat -c %a trace.json) == 600 ]]
exported app.rec
prints '^i event app 0ms begins '
never_prints '^X'

build programs/handles.c
exits 66 rvtrace --record locks.rec -- ./handles invert
exported locks.rec
prints '^i lock backwards 0ms takes first, holding second .*nest \(.*handles.c:' '^i lock handles 0ms creates a thread' \
    '^i violation .* error\[lock_order\]: '

for old in "$TESTS"/scripts/{recording/version_*,reactions/refused_calls,estimation/counted_gaps}.base64; do
    base64 -d "$old" >"$(basename "$old" .base64).rec"
    exported "$(basename "$old" .base64).rec"
    prints '^i (event|lock) '
done
exported refused_calls.rec
prints '^i refused .*\(refused\)'
exported --spec "$TESTS/specs/handles.rv" version_1.rec
prints '^i violation late 0ms error\[lifecycle\]: handle 3 is used while it is free' '"name": "a\\u001b\[2Jb"'

head -c -3 app.rec >cut.rec
exported cut.rec
says 'cut short'
prints 'the recording was cut short here'

cp trace.json before.json
{ head -c -9 app.rec && printf 'xxxxxxxxx'; } >damaged.rec
for bad in damaged.rec app.c missing.rec . -; do
    exits 125 rvtrace export --output trace.json "$bad"
done
cmp trace.json before.json
for input in app.rec app.rv; do
    exits 125 rvtrace export --spec app.rv --output $input app.rec
    says overwrite
done
