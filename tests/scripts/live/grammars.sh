# shellcheck shell=bash
# A grammar's live report has the acquisition that is still open, and its recording gives the same. It can be drawn.
# shellcheck disable=SC2016 # The backticks are those of a message.
source=cases/pointcuts/grammar_on_sqlite_mutexes.c
build $source -lsqlite3
sed -n 's|^// rv: ||p' "$TESTS/$source" >spec.rv
for format in json text; do
    exits 66 rvtrace --spec spec.rv --format $format --record run.rec -- ./grammar_on_sqlite_mutexes
    mv err live
    exits 66 rvtrace check --spec spec.rv --format $format run.rec
    diff live out
done
prints '`left` does not fit the pattern, which expects `entered\(_\)` or `left\(0x[0-9a-f]+\)`' hand_over_hand

exits 0 rvtrace lint --strict spec.rv
exits 0 rvtrace explain --spec spec.rv opposite_order --format dot
prints 'label="entered\(m\)"' 'label="<lifo>"' 'may end'
exits 0 rvtrace explain --spec spec.rv balanced
prints '^<svg '

echo 'event a(x) def s(x) = (exists y . s(y); a(x))? property p { match exists x . s(x) }' >left.rv
exits 125 rvtrace lint left.rv
cat out >>err
says 'can begin with itself'
