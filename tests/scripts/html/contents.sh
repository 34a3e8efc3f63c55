# shellcheck shell=bash
# What a page says: its verdict, the path of a slice, the lock graph and the profile.
page() {
    exits "$1" "${@:2}" --format html
    sed -E '/<style>/,/<\/style>/{/<\/style>/!d}; s/<[^>]*>//g; s/ +/ /g' out >err
}

printf 'open,a,1\nclose,1\n' >good.csv
page 0 check good.csv
prints '<header id="verdict" class="clean"><h1>No violations</h1>' '<svg'
never_prints 'Lock graph|class="taken"'
page 0 check --prefix good.csv
prints 'class="doubt"><h1>No violations so far'
echo 'other,1' >other.csv
page 0 check other.csv
prints 'class="doubt"><h1>No verdict'
exits 0 rvtrace --spec "$TESTS/specs/handles.rv" --format html -- true
says 'class="doubt"><h1>No verdict'

cat >ring.rv <<'END'
event step(x) event left(x) event right(x) event stop(x)
property ring {
    for each x
    state idle { step(x) -> one }
    state one { step(x) -> two }
    state two { step(x) -> three }
    state three { left(x) -> west  right(x) -> east }
    state west { step(x) -> four }
    state east { step(x) -> four }
    state four { step(x) -> five }
    state five { step(x) -> six }
    state six { step(x) -> idle  stop(x) -> error }
}
property first_order { assert forall x. always (stop(x) implies once step(x)) }
END
printf '%s,1\n' step step step left step step step stop >long.csv
printf '%s,1\n' step step left >short.csv
page 66 rvtrace check --spec ring.rv short.csv
says ' idle → step\(x\) → one → step\(x\) → two → left\(x\) fails' 'It has no finite automaton'
# Which way it went at `three` is forgotten, so neither is marked.
page 66 rvtrace check --spec ring.rv long.csv
says 'one … steps that were not kept.* → two .* → three … steps that were not kept, if any … four → step\(x\) → five → step\(x\) → six → stop\(x\) → error'
never_says '→ (west|east)'
{ echo '{"type":"blind_spot","kind":"unknown_past","pid":1}' && printf '{"event":"%s","args":[1],"pid":1}\n' left left; } >late.json
page 66 rvtrace check --spec ring.rv late.json
says 'The path is not known'
never_prints 'class="(taken|failed)"'

printf 'T%s|%s|1\n' 1 'acq(a)' 1 'acq(b)' 1 'rel(b)' 1 'rel(a)' 2 'acq(b)' 2 'acq(a)' >cycle.std
page 66 rvtrace check --spec locks cycle.std
says 'thread T1thread T2'

build programs/handles.c
specs=(--spec locks --spec "$TESTS/specs/handles.rv")
exits 66 rvtrace "${specs[@]}" --format json --output run.json --save-graph run.graph --record run.rec --profile-locks=0s -- ./handles leak invert
page 66 rvtrace check "${specs[@]}" run.rec
says '2 classes and 2 edges' 'free → take\(handle, _\) → held ends here' 'Lock and siteWaits' 'in nest \(.*handles.c:[0-9]+\)'
page 66 rvtrace report run.json
says 'only the cycles of the findings' 'give rvtrace report the --spec'
page 66 rvtrace report "${specs[@]}" --graph run.graph run.json
says '2 classes and 2 edges' 'free → take\(handle, _\) → held ends here'
exits 125 rvtrace report --format html --graph run.graph --output run.graph run.json
exits 125 rvtrace report --graph run.graph run.json
grep -v '"type":"\(summary\|violation\)"' run.json >cut.json
exits 0 rvtrace report --format html cut.json
prints 'class="doubt"><h1>No verdict' 'did not get to its end'

# A graph that is too large to draw has its cycles drawn.
python3 - >large.c <<'END'
print("#include <pthread.h>\n" + "".join(f"pthread_mutex_t m{n};" for n in range(200)) + "\nint main(void) {")
for held, wanted in [(n, n + 1) for n in range(199)] + [(1, 0), (150, 148)]:
    print(*(f"pthread_mutex_{verb}(&m{n});" for verb in ("lock", "unlock") for n in (held, wanted)))
print("}")
END
cc -g -pthread large.c -o large
exits 0 rvtrace --format html --output page.html --save-graph large.graph -- ./large
grep -q '200 classes and 201 edges.*lie in 2 separate groups, with 2 drawn' page.html
grep -q 'Run with <code>--profile-locks' page.html
[[ $(grep -c '"type":"class"' large.graph) == 200 ]]
