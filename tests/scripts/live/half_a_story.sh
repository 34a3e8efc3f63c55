# shellcheck shell=bash
# A property is not judged on a part of its events.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

sed -i 's/^event give.*/event give(handle: i32) = call give(it) let handle = it.missing/' handles.rv
exits 0 run --format json -- ./handles churn 5
says 'cannot probe .give.' 'so .lifecycle. cannot be judged' '"verdicts":\{"lifecycle":"unknown","valid":"true"\}' \
    '"unprobed":\{"[^"]+":1\}'
exits 0 run -- ./handles churn 5
says 'no verdict on .lifecycle.' 'no violations in the part that was watched'

run --events --format json --output events -- ./handles churn 5
exits 0 rvtrace check --spec handles.rv --format json events
[[ $(verdicts out) == "$(verdicts events)" ]]

sed -i 's/^event give.*/event give(handle: i32)/' handles.rv
exits 125 run -- touch ran
says '.lifecycle. needs the event .give., which no program can raise' 'handles\.rv:4'
[[ ! -e ran ]]
