# shellcheck shell=bash
# A recording of the second version opens for ever. This one is of an attachment to programs/hung.c.
base64 -d "$TESTS/scripts/recording/version_2.base64" >run.rec
exits 66 rvtrace check --spec "$TESTS/specs/hung.rv" --format json run.rec
prints 'handle 3 is closed twice' 'question 7 is not answered' '2 threads have hung' '"thread_name":"auditor"' \
    '"errors":3,' '"attached":true' '"opened_first":"unknown"'
