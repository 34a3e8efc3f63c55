# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# Programs that have no inversion of classes to note.
for name in locks/hand_over_hand locks/destroyed_and_reused precision/kind_changes_at_address classes/made_by_one_wrapper; do
    for flags in -O0 -s; do
        build cases/$name.c $flags
        exits 0 rvtrace --strict -- "./${name#*/}"
    done
done
build cases/classes/instances_too.c
exits 66 rvtrace -- ./instances_too
says '`pair.left` at 0x[0-9a-f]+' '^rvtrace: 1 error;'
