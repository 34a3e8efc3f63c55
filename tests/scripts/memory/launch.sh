# shellcheck shell=bash disable=SC2016
# A program that leaks is checked within the limit, with no false violation, and its later mistake is still found.
# shellcheck source=tests/scripts/memory/limit.bash
source "$TESTS/scripts/memory/limit.bash"
build programs/leaks.c
spec=(--spec "$TESTS/specs/leaks.rv")

within 24 66 rvtrace --max-memory 24M "${spec[@]}" --format json -- ./leaks handles 200000
prints '^done$'
counts 1 '"type":"violation"' err
counts 1 '"type":"caveat".*24 MiB.*MiB of what `closed_once` remembers; it is still checked' err
counts 1 '"type":"caveat".*`opened_first`.*judged no further' err
says '"199999 is closed, but is not open"' 'leaks\.c"' '"closed_once":"false"' '"opened_first":"unknown"'
says '"greets_once":"true"' '"unshared":"true"' '"kind":"property","name":"closed_once","times":[1-9]'

within 24 66 rvtrace --max-memory 24M "${spec[@]}" -- ./leaks accesses 30000
counts 1 '^error' err
says '^error\[unshared\]' '^rvtrace: shed about .* of what `unshared` remembers, in [0-9]+ step'

within 16 66 rvtrace --max-memory 16M -- ./leaks locks 70000
counts 1 '^error' err
says '^error\[lock_order\]: .*`first`' 'to stay within 16 MiB, .* lock graphs' 'forgot [0-9]+ locks to save memory'

# Debug information that would take more than the limit is left unread.
head -c 30000000 /dev/zero >ranges
objcopy --add-section .debug_ranges=ranges leaks
objcopy --compress-debug-sections leaks
within 16 66 rvtrace --max-memory 16M -- ./leaks locks 1
says '^error\[lock_order\]: .*`first`' 'left the debug information of `leaks` unread, which needs about 28'
