# shellcheck shell=bash
# A recording of the third version opens for ever. This one has shared locks, a queued writer, a race, a hang and times.
base64 -d "$TESTS/scripts/recording/version_3.base64" >run.rec
echo 'import races  watch balance' >balance.rv
exits 66 rvtrace check --spec balance.rv --format json run.rec
prints 'locks.map\+0x28' 'index.lock' 'is read again by a thread' '"property":"data_race"' '"property":"deadlock"' \
    '"type":"lock_profile"' '"lock_kinds":\{"flock":4,"mutex":18,"rwlock":6\}'
