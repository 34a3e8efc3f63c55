# shellcheck shell=bash
# A bad limit is refused. What `enforce` needs is never shed, and shedding an event leaves the verdicts on locks alone.
# shellcheck source=tests/scripts/overhead/shedding.bash
source "$TESTS/scripts/overhead/shedding.bash"
for case in '5:needs a percent sign, as in 5%' '0%:above 0%' '-1%:above 0%' '200%:100% at most' 'abc:such as 5%' \
    'nan%:such as 5%' '%:such as 5%' ':such as 5%'; do
    exits 125 rvtrace --max-overhead "${case%%:*}" -- touch ran
    says "${case#*:}" max-overhead
done
[[ ! -e ran ]]

cat >guarded.rv <<'END'
import locks
event asked(id: i64) = call ask(id)
event doubted(id: i64) = call ask(id)
property allowed { never asked(11)  enforce return -1 }
property counted { never doubted(99) }
END
guarded() {
    rvtrace --max-overhead 0.01% --on-deadlock kill --spec ../guarded.rv -- ../overworked >out 2>err &
    local watcher=$!
    soon has_shed doubted
    soon grep -q "the probes that .enforce. or .--on-deadlock. needs add about .*% to the program's time" err
    touch stop
    ends 0 "$watcher"
    says 'the call was prevented' '^rvtrace: shed the probes of .doubted., at an overhead of about' 'no verdict on .counted.$'
    never_says 'all locks'
}

echo 'import locks  event sifted() = call sift(..)  property ends { never shutdown; sifted() }' >beside.rv
beside_locks() {
    rvtrace --max-overhead 0.01% --on-deadlock kill --spec ../beside.rv --format json -- ../overworked >out 2>err &
    local watcher=$!
    soon has_shed sifted
    touch stop
    ends 0 "$watcher"
    summary err '.verdicts | .ends == "unknown" and .lock_order == "true" and .unlock_unowned == "true"'
}

inside guarded guarded
inside beside_locks beside_locks
await_runs
