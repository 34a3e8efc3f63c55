# shellcheck shell=bash
# A recording of the fifth version opens for ever. This one has commands, and programs that --only-exe left out.
base64 -d "$TESTS/scripts/recording/version_5.base64" >run.rec
echo 'import locks  event overdraw()  property solvent { never overdraw() }' >bank.rv
exits 66 rvtrace check --spec bank.rv --format json run.rec
prints '"property":"unlock_unowned"' '"property":"solvent"' '"processes":3,'
[[ $(grep -cF "\"commands\":[\"./first unlock overdraw\",\"./first fork unlock overdraw 'a b'\"]" out) == 2 ]]
