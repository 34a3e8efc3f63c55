# shellcheck shell=bash
build cases/locks/inversion.c
# A program called `locks` is not a spec.
cp inversion locks
exits 66 rvtrace -- ./locks
exits 66 rvtrace --spec locks --spec locks.rv -- ./inversion

printf '\xef\xbb\xbf// Saved on Windows\r\nimport locks\r\n' >mine.rv
exits 66 rvtrace --spec mine.rv -- ./inversion

# A block of the user's may have the name of a bundled one.
echo 'import locks  lock flock(l) { acquire = call take(l) release = call give(l) }  ordering memory(t) { join = call end(t) }' >own.rv
exits 0 rvtrace lint own.rv
