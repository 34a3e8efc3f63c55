# shellcheck shell=bash source=tests/scripts/specs/real_programs.bash
source "$TESTS/scripts/specs/real_programs.bash"

passes durability durability_renamed sh -c 'git init --quiet . && git -c core.fsync=all hash-object -w "$0"' "$TESTS/cases/case.h"
passes durability durability_renamed rsync --fsync "$TESTS/cases/case.h" copy
never_says '"type":"violation"'
echo text >"$PWD/notes"
passes durability durability_renamed sed --in-place s/text/text/ "$PWD/notes"
says '"property":"rename_before_fsync"'
