# shellcheck shell=bash
# A recording is checked with any properties over its events.
# shellcheck source=tests/scripts/handles.bash
source "$TESTS/scripts/handles.bash"

exits 66 run --record run.rec -- ./handles misuse
again() {
    echo "$2" >other.rv
    exits "$1" rvtrace check --spec other.rv run.rec
}

again 66 'event use(amount: f64)  property large { never use(0.5) }'
prints 'in late_user' 'use\(amount = 0\.5\)'
again 0 'event take(name, handle)  event never_recorded()  property named { assert eventually take(_, 3) }'
prints 'no violations; saw 1 event'

again 125 'event use(handle: u64)  property none { never use(_) }'
says 'was recorded as .use\(handle: i32, amount: f64\).' 'other\.rv:1'
again 125 'event drop()  property none { never drop() }'
says '.none. needs the event .drop., which was not recorded' 'the recording has .take., .use.'

exits 0 rvtrace check --spec locks run.rec
prints 'the recording has no locks' 'no verdict'
