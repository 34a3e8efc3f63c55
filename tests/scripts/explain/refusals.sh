# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
cat >spec.rv <<'SPEC'
event a(x) event b(x)
property small { never a(_) }
property large { match a(_){100,100} }
property huge { never a(_); any{30}; b(_) }
property timed { assert eventually[0, 1s] a(_) }
SPEC
cp spec.rv original
exits 125 rvtrace explain --spec spec.rv
says 'several properties' '`small`, `large`, `huge`, `timed`'
exits 125 rvtrace explain --spec spec.rv smal
says 'no property `smal`' '`small`'
exits 125 rvtrace explain --spec spec.rv large --output large.svg
says '`large` is too large to lay out as SVG, with 102 states' 'format dot'
[[ ! -e large.svg ]]
exits 0 rvtrace explain --spec spec.rv large --format dot
exits 125 rvtrace explain --spec spec.rv huge --format dot
says '`huge` cannot be checked'
exits 125 rvtrace explain --spec spec.rv timed
says '`timed` has no finite automaton'
exits 125 rvtrace explain --spec spec.rv small --output small.png
says 'cannot draw a `.png` file'
exits 125 rvtrace explain --spec spec.rv small --output missing/small.svg
says 'create its folder'

ln -s spec.rv link.svg
echo 'import "spec.rv"' >outer.rv
exits 125 rvtrace explain --spec outer.rv small --output link.svg
says 'would overwrite `spec.rv`'
cmp spec.rv original
