# shellcheck shell=bash source=/dev/null
source "$TESTS/scripts/specs/real_programs.bash"

seq 100000 >numbers
passes heap heap_freed pigz --processes 3 --blocksize 32 --stdout "$PWD/numbers"
# shellcheck disable=SC2016
passes heap heap_reallocating perl -e 'my %text; $text{$_ % 100} .= "x" x $_ for 1..2000; print length $text{7}'
passes heap heap_delete_array ninja -f /dev/null -t targets
