# shellcheck shell=bash
# Nobody reads the report or the recording. The process does not wait, it is left on time, and all is judged.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
cat >turns.rv <<END
event tick() = call tick()
event opened(handle: i64, name: str) = call opened(handle, name)
// A fork closes its pid, which it never opened.
event closed(handle: i64) = call closed(handle) if handle <= 13
property in_turn { for each h  match (opened(h, _); closed(h))* }
property unlucky { never opened(13, _) }
END
mkfifo pipe tape
number() { grep -oP "$1\\K\\d+" report; }

for backend in "${backends[@]}"; do
    serve ./servant
    cat pipe >report 7>&- &
    reader=$!
    cat tape >run.rec 7>&- &
    keeper=$!
    rvtrace --backend "$backend" --spec turns.rv --events --format json --output pipe --record tape --pid "$servant" 2>err 7>&- &
    watcher=$!
    soon grep -qs '"tick"' report
    kill -STOP "$reader" "$keeper"
    # In portions, so that the rings have room.
    for _ in {1..30}; do
        order flood 1000
        sleep 0.03
    done
    order exec
    order fork
    kill "$answer"
    order open 13
    kill -TERM "$watcher"
    soon is_intact "$servant"
    order flood 1
    kill -CONT "$reader" "$keeper"
    exits 66 wait "$watcher"
    wait "$reader" "$keeper"

    left_out=$(number 'so it lacks ') lifecycles=$(($(number '"processes":') * 2 - 1))
    ((left_out > 0 && left_out + $(grep -c '"type":"event"' report) == $(number '"summary".*"events":') + lifecycles))
    (($(stat -c %s report) < 13 << 20))
    [[ $(grep -oP '"type":"violation".*?"property":"\K\w+' report) == unlucky ]]
    exits 66 rvtrace check --spec turns.rv run.rec
    never_prints 'cut short|error\[in_turn'
    # What was printed has holes, for which no property is blamed.
    grep -q '"kind":"unseen"' report
    rvtrace check --spec turns.rv report >out || true
    prints 'in_turn +unknown'

    # The reader stalls on a full pipe, and the time runs out.
    rm report
    cat pipe >report 7>&- &
    reader=$!
    rvtrace --backend "$backend" "${events[@]}" --output pipe --pid "$servant" --duration 2s 2>err 7>&- &
    watcher=$!
    soon grep -qs 'tick(' report
    kill -STOP "$reader"
    order flood 5000
    soon is_intact "$servant"
    kill -CONT "$reader"
    wait "$watcher" "$reader"
    grep -q '^rvtrace: ' report
    rm report

    # A signal ends the wait for it.
    cat pipe >report 7>&- &
    reader=$!
    rvtrace --backend "$backend" "${events[@]}" --output pipe --pid "$servant" 2>err 7>&- &
    watcher=$!
    soon grep -qs 'tick(' report
    kill -STOP "$reader"
    order flood 5000
    while kill -TERM "$watcher" 2>/dev/null; do sleep 0.1; done
    exits 143 wait "$watcher"
    is_intact "$servant"
    kill -CONT "$reader"
    wait "$reader"
    rm report
    dismiss
done
