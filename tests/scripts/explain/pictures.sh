# shellcheck shell=bash
cat >spec.rv <<'SPEC'
event a(x) event b(x)
property machine {
    var n = 0
    state s { a(x) if x > 1 do n += x -> t  a(_) -> error }
    pending skip state t { b(1) -> ok  b(2) -> ok  a(_) -> { b(_) -> s } }
}
property pattern { for each x match (a(x) | b(x)); (a(x) | b(x))*; b(x) }
property again { never a(_) alphabet b(_) }
property three_valued { assert a(1) until b(1) alphabet a(_) semantics ltl3 }
SPEC
exits 0 rvtrace explain --spec spec.rv machine --format dot
prints '1 \[label="t\\n\[pending\]\\n\[skip\]"' '2 \[label="\(line 5\)"' '3 \[label="error"' '4 \[label="ok"' \
    '0 -> 1 \[label="1. a\(x\) if x > 1 do n \+= x"\]' '0 -> 3 \[label="2. a\(_\)", style=dashed' \
    '1 -> 4 \[label="1. b\(1\)\\n2. b\(2\)"\]'
exits 0 rvtrace explain --spec spec.rv pattern --format dot
prints '0 -> 1 \[label="any"\]' '2 \[label="2\\npresumably_true"'
[[ $(grep -c fillcolor out) == 3 ]]
exits 0 rvtrace explain --spec spec.rv three_valued --format dot
prints 'label="0\\ninconclusive"' 'label="true"' 'label="false"'
exits 0 rvtrace explain --spec spec.rv again
prints '^<svg ' '>violation<' 'fill="#c01818">a\(_\)<'

for file in a.dot a.GV; do
    exits 0 rvtrace explain --spec spec.rv machine --output $file
    grep -q ^digraph $file
done
exits 0 rvtrace explain --spec spec.rv machine --output a.dot --format svg
grep -q '>1. a(x) if x &gt; 1 do n += x<' a.dot
