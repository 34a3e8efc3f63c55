# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# violates BODY RECORD...: a property with this body fails on these records.
violates() {
    echo "event a(x) event b(x) event c() event p(x, y) property q { $1 }" >spec.rv
    printf '%s\n' "${@:2}" >trace.csv
    exits 66 rvtrace check --spec spec.rv trace.csv
}

# explains MESSAGE: it is that of the only violation.
explains() {
    diff <(echo "$1") <(sed -n 's/^error\[q\]: //p' out)
}

# witnesses LINES...: for each violation, the lines of its witness.
witnesses() {
    diff <(printf '%s\n' "$@") <(sed -En 's/^ *= line ([0-9]+).*/\1/p; s/^ *= note.*/;/p' out | xargs | sed 's/ ; */\n/g' | grep .)
}

violates 'for each x var n = 0 state s { a(x) do n += 1 -> s  b(x) if n > 0 do n -= 1 -> s }' a,1 b,1 b,1
explains 'no guard holds for `b` in state `s`, with n = 0'
violates 'state s { a(most) -> t } state t { b(n) if n <= most -> t }' a,5 b,4 b,6
explains 'no guard holds for `b` in state `t`, with most = 5'
violates 'for each x var n = 0 state s { p(x, v) do n += v -> s }' p,1,7 p,1,abc
explains 'the transition at spec.rv:1 uses something that has no value, with n = 7, v = "abc"'

violates 'for each x state s { a(x) -> t  p(x, 1) -> t  c() -> s  p(x, _) -> error } state t { b(x) -> s }' b,1
explains '`b` is not allowed in state `s`, which expects `a(x)`, `p(x, 1)` or `c`'
violates 'state s { a(n) if n > 0 -> t } state t { b(_) -> s }' b,1
explains '`b` is not allowed in state `s`, which expects `a(n)`'
violates 'state s { a(_) -> t } state t { }' a,1 a,1
explains '`a` is not allowed in state `t`, which expects no event'
violates "state s { $(printf 'a(%d) -> s ' {1..8}) } alphabet c()" c
explains '`c` is not allowed in state `s`, which expects `a(1)`, `a(2)`, `a(3)`, `a(4)`, `a(5)`, `a(6)` or 2 more'

way='has no way past `shutdown`, which the property names; give it `shutdown -> ok`'
violates 'for each x state s { a(x) -> t } pending state t { b(x) -> s  shutdown -> error }' a,1
explains "nothing can succeed from state \`s\`: it $way"
violates 'pending state s { a(_) -> t  shutdown -> error } state t { b(_) -> s }' a,1
explains "nothing can succeed from state \`s\`: state \`t\` $way"
violates 'state s { a(_) -> t } pending state t { b(_) -> t }' a,1
explains 'nothing can succeed from state `t`: every way on meets an error or ends in a pending state'

violates 'for at least 75% of x match a(x); b(x)' a,1 b,1 a,2
explains 'it holds for 1 of 2 values of `x`, which is under 75%'
violates 'for each x for at least 75% of y never p(x, y)' p,1,1 p,1,2 p,2,3 p,3,3 p,4,4 p,1,3
prints 'it holds for 1 of 4 values of `y`'

timed=('time,event,x' '0,a,1' '0.1,a,1' '0.2,a,1' '2.05,c' '2.15,c' '2.3,c')
violates 'for each x assert always (a(x) implies eventually[0, 2s] b(x))' "${timed[@]}"
witnesses 2 3 4
violates 'assert always forall x . a(x) implies eventually[0, 2s] b(x)' "${timed[@]}"
witnesses 2 3 4

violates 'for each x state s { a(x) -> t } pending state t { b(x) -> s }' a,1 b,1 a,1 b,1 a,2 b,2 a,1 b,1 b,1
witnesses '4 7 8 9'
