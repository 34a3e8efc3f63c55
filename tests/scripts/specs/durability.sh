# shellcheck shell=bash source=/dev/null
source "$TESTS/scripts/specs/real_programs.bash"

passes durability durability_renamed git init --quiet
passes durability durability_renamed rsync --fsync "$TESTS/cases/case.h" copy
never_says '"type":"violation"'
echo text >notes
passes durability durability_renamed sed --in-place s/text/text/ "$PWD/notes"
says '"property":"rename_before_fsync"'
