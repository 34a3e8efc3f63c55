# shellcheck shell=bash
build cases/locks/inversion.c
# A program called `locks` is not a spec.
cp inversion locks
exits 66 rvtrace -- ./locks
exits 66 rvtrace --spec locks --spec locks.rv -- ./inversion

printf '\xef\xbb\xbf// Saved on Windows\r\nimport locks\r\n' >mine.rv
exits 66 rvtrace --spec mine.rv -- ./inversion
