# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# The profile has the long holds by class and site, in a launched program, in a replay and in an attached process.
# shellcheck disable=SC2153 # The runner sets it.
read -ra backends <<<"$BACKENDS"
c++ -O0 -g -w -pthread -I"$TESTS/cases" "$TESTS/programs/slow_holds.cc" -o app
cat >slow.rv <<'END'
import locks
event slow(l: ptr) = lock:held(l) longer 25ms
property brief { never slow(_) }
END

for backend in "${backends[@]}"; do
    exits 66 rvtrace --backend "$backend" --spec slow.rv --profile-locks=25ms --record run.rec -- ./app
    says 'holds of over 25ms' ' 2 +[0-9.]+m?s +[0-9.]+m?s  `shards\[\]` in flush \(.*slow_holds.cc:12\)' \
        '\| pthread_mutex_lock\(&shards' ' released in guarded ' 'takes `shards\[0\]`' 'shorter ones are left out'
    mv err live
    exits 66 rvtrace check --spec slow.rv run.rec
    diff live out
done
exits 0 rvtrace check --spec locks --format json run.rec
prints '^\{"type":"lock_profile","longer_than":0.025,"sites":\[' '"at":"release"' '"holds":\{"count":1,"longest":'

c++ -O2 -g -w -pthread -I"$TESTS/cases" "$TESTS/programs/slow_holds.cc" -o optimised
exits 66 rvtrace --backend "${backends[0]}" --spec slow.rv --profile-locks=25ms -- ./optimised
says '`Account.mutex` in guarded' 'takes `Account.mutex`'

exits 0 rvtrace --profile-locks=1h -- true
says 'no wait or hold of over 3600s'
exits 125 rvtrace --spec files --profile-locks -- true
says '`--profile-locks` needs a spec that watches locks'

coproc { exec ./app until-input-ends; }
read -r _ <&"${COPROC[0]}"
for backend in "${backends[@]}"; do
    : >report
    rvtrace --backend "$backend" --spec slow.rv --profile-locks --output report --pid "$COPROC_PID" &
    soon grep -q 'takes `shards' report
    kill $!
    exits 66 wait $!
    grep -Eq '`shards.*` in flush' report
done
