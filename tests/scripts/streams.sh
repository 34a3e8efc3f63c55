# shellcheck shell=bash
head -c 300000 /dev/urandom >bytes
exits 0 rvtrace --output report -- sh -c 'cat; echo complaint >&2' <bytes
cmp bytes out
[[ $(<err) == complaint ]]

exits 0 rvtrace -- printf '[%s]' '' 'a b' --strict $'\xff'
[[ $(<out) == $'[][a b][--strict][\xff]' ]]

# A closed pipe ends the program, as it does alone.
exits 141 bash -o pipefail -c 'rvtrace -- yes | head -1'
