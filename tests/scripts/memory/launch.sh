# A program that leaks is checked within the limit, with no false violation, and its later mistake is still found.
# shellcheck source=tests/scripts/memory/limit.bash
source "$TESTS/scripts/memory/limit.bash"
build programs/leaks.c
spec=(--spec "$TESTS/specs/leaks.rv")

within 66 rvtrace "${limit[@]}" "${spec[@]}" --format json -- ./leaks handles 200000
prints '^done$'
counts 1 '"type":"violation"' err
counts 1 '"type":"caveat".*16 MiB.*MiB of what `closed_once` remembers; it is still checked' err
counts 1 '"type":"caveat".*`opened_first`.*judged no further' err
says '"199999 is closed, but is not open"' 'leaks\.c"' '"closed_once":"false"' '"opened_first":"unknown"'
says '"greets_once":"true"' '"unshared":"true"' '"exceeded":null' '"kind":"property","name":"closed_once","times":[1-9]'

within 66 rvtrace "${limit[@]}" "${spec[@]}" -- ./leaks accesses 40000
counts 1 '^error' err
says '^error\[unshared\]' '^rvtrace: shed about .* of what `unshared` remembers, in [0-9]+ steps'

within 66 rvtrace "${limit[@]}" -- ./leaks locks 90000
counts 1 '^error' err
says '^error\[lock_order\]: .*`first`' 'to stay within 16 MiB, .* lock graphs' 'forgot [0-9]+ locks to save memory'
