# shellcheck shell=bash
echo read,1 >run.csv
exits 125 rvtrace check run.csv
says '--spec' 'rvtrace check --help'
exits 125 rvtrace --strict check run.csv
says 'the command comes first'
exits 125 rvtrace check --spec locks run.csv
says 'no property' 'help:'
exits 125 check absent.csv
says 'absent\.csv.: No such file'
exits 125 check .
says 'is a directory'
exits 125 check --output run.csv run.csv
says 'would overwrite'
# shellcheck disable=SC2094
exits 125 check --output run.csv - <run.csv
grep -q read run.csv
exits 125 check --output /dev/full run.csv
says 'No space'

exits 125 rvtrace --spec "$TESTS/specs/files.rv" -- touch ran
says 'only_when_open' 'files\.rv:1' 'rvtrace check'
[[ ! -e ran ]]
