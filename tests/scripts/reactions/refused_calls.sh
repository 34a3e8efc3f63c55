# shellcheck shell=bash
# A recording of the fourth version keeps its refused calls for ever, and whatever reads it tells of them.
base64 -d "$TESTS/scripts/reactions/refused_calls.base64" >run.rec
echo 'event opened(fd) event closed(fd) property in_turn { for each fd  match (opened(fd); closed(fd))* }' >plain.rv
exits 66 rvtrace check --strict --spec plain.rv run.rec
prints '.enforce. refused 2 calls in the recorded run'
never_prints 'in_turn\]'
exits 0 rvtrace learn --spec plain.rv --output plain.model run.rec
says 'run.rec: .enforce. refused 2 calls'
exits 125 rvtrace mine run.rec
says 'run.rec: .enforce. refused 2 calls'
echo 'event opened(fd) property other { for each fd  never opened(fd); opened(fd); opened(fd) }' >other.rv
exits 0 rvtrace check --spec other.rv run.rec
prints 'refused 2 calls'

sed 's/ }$/  enforce return -1 }/' plain.rv >enforced.rv
exits 0 rvtrace check --spec enforced.rv run.rec
prints 'the call was prevented'
never_prints 'in the recorded run'
