# shellcheck shell=bash
# Only what is needed is shed, and a replay comes to the same verdicts. A quiet program loses nothing.
# shellcheck source=tests/scripts/overhead/shedding.bash
source "$TESTS/scripts/overhead/shedding.bash"
cat >watched.rv <<'END'
event written(id: i64) = set balance -> id
event greeted(id: i64) = call greet(id)
event misused(id: i64) = call misuse(id)
property small { for each id  assert always (written(id) implies eventually[0, 60s] misused(id)) }
property polite { for each id  match (greeted(id); misused(id))* }
END
cat >quiet.rv <<'END'
import locks
event looked() = call access(..)
event slept() = call usleep(..)
property patient { match (looked(); slept())* }
END
verdicts() { tail -n 1 "$1" | jq -S .verdicts; }

watched() {
    rvtrace --backend "$1" --max-overhead 1% --spec ../watched.rv --format json --events --record run.rec \
        -- ../overworked >out 2>err &
    local watcher=$!
    soon has_shed written
    touch stop
    ends 0 "$watcher"
    summary err '.verdicts == {small: "unknown", polite: "true"} and (.shed | map(.events)) == [["written"]]'
    rvtrace check --spec ../watched.rv --format json err >of_events
    [[ $(verdicts of_events) == "$(verdicts err)" ]]
    rvtrace check --spec ../watched.rv --format json run.rec >of_recording
    [[ $(verdicts of_recording) == "$(verdicts err)" && $(grep '"shed the' of_recording) == "$(grep '"shed the' err)" ]]
}

# It is busy for a moment, and then wakes a few times a second for as long as any shedding would take.
quiet() {
    cat >quiet.c <<'END'
#include <pthread.h>
#include <unistd.h>
int main(void) {
    static pthread_mutex_t mutex;
    for (int round = 0; round < 512; round++) {
        pthread_mutex_lock(&mutex), access("", F_OK), pthread_mutex_unlock(&mutex);
        usleep(round < 500 ? 0 : 250000);
    }
}
END
    cc quiet.c -o quiet
    exits 0 rvtrace --backend "$1" --max-overhead 5% --spec ../quiet.rv --strict --format json -- ./quiet
    summary err '.shed == null and .caveats == 0 and .acquisitions >= 512 and all(.verdicts[]; . == "true")'
}

for backend in "${backends[@]}"; do
    inside "quiet_$backend" quiet "$backend"
    [[ $backend == ptrace ]] || inside "watched_$backend" watched "$backend"
done
await_runs
