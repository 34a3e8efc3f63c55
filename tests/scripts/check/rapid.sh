# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# nest THREAD OUTER INNER LOCATION: the lines of one thread that takes two locks.
nest() {
    printf '%s\n' "$1|acq($2)|$4" "$1|req($3)|$4" "$1|acq($3)|$4" "$1|w(V1)|9" "$1|rel($3)|9" "$1|rel($2)|9"
}
locks() {
    exits "$1" rvtrace check --spec locks "${@:2}"
}

{ nest T1 L1 L2 1; nest T2 L2 L1 2; nest T1 L3 L4 1; nest T2 L4 L3 2; } >two.std
locks 66 two.std
prints '^error\[lock_order\]: `L1` and `L2` are taken in opposite orders' 'two.std:8' 'read 24 events'
prints 'line 2: `T1` waits for `L2` at location 1, and holds `L1` from location 1' '2 sets of locks'
locks 66 --format json two.std
prints '"cycles":\[\["L1","L2"\],\["L3","L4"\]\]' '"violations":1' '"deadlock":"true"'
grep -o '"cycles":[^}]*\]\]' out >expected

echo 'import locks  lock order L1 < "L2*"' >order.rv
exits 66 rvtrace check --spec order.rv two.std
prints '`L1` is taken while `L2` is held, against the order' '^lock_hierarchy +false \(1 violation\)'

# As people save it.
{ printf '\xef\xbb\xbfLock trace\r\nthread|op(operand)|location\r\n\r\n'; sed 's/$/\r/' two.std; } >windows.std
tr '|' ';' <two.std >semicolons.txt
zstd -q two.std
for file in windows.std semicolons.txt two.std.zst -; do
    locks 66 --format json "$file" <two.std
    grep -qFf expected out
done

{ echo 'T0|fork(1)|0'; nest T1 L1 L2 1; echo 'T0|join(T1)|0'; echo 'T2|join(T1)|0'; nest T2 L2 L1 2; } >joined.std
locks 0 --format json joined.std
prints '"reason":"ordered"' '"lock_order":"true"'

{ echo 'T1|acq(G)|0'; nest T1 G L1 3; nest T1 L1 L2 1; echo 'T1|rel(G)|0'; echo 'T2|acq(G)|0'; nest T2 L2 L1 2; } >gated.std
locks 0 gated.std
prints 'only while `G` is held'

printf '%s\n' 'T1|acq(A)|1' 'T2|acq(B)|2' 'T3|req(A)|5' 'T1|req(B)|3' 'T2|req(A)|4' 'T4|rel(C)|6' >hung.std
locks 66 hung.std
prints 'error\[deadlock\]: the trace ends with `T1` and `T2` waiting' 'error\[unlock_unowned\]: `T4` releases `C`'

printf '%s\n' 'T1|acq(A)|1' 'T1|lock(B)|2' >verb.std
locks 125 verb.std
says 'verb.std:2: there is no operation .lock.' 'help:'
printf '%s\n' 'T1|acq(A|1' >open.std
locks 125 open.std
says 'open.std:1: .* is not an event of a RAPID trace'
: >empty.std
locks 0 empty.std
prints 'no verdict: the trace has no lock operation'

# Every order of 30 locks makes more cycles than can be listed, and that is no reason to wait.
for outer in {1..30}; do
    for inner in {1..30}; do
        ((outer == inner)) || nest "T$outer" "L$outer" "L$inner" 1
    done
done >dense.std
locks 66 dense.std
prints 'too many sets of locks' '1 error'
