# shellcheck shell=bash
# After an attachment, rules and intervals give the violations that every past would, and no others.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
cat "$TESTS/specs/servant.rv" - >ticks.rv <<'END'
interval pause() = tick() before tick()
property first { fact seen()  rule tick() if not seen() -> error  rule tick() do add seen() }
property second { fact seen()  rule tick() if seen() -> error  rule tick() do add seen() }
property pauses { never pause() }
END
events=(--spec ticks.rv --events)
serve ./servant
for backend in "${backends[@]}"; do
    watch --backend "$backend"
    soon grep -q 'derived pause' err
    leave 66
    says '^error\[second\]' '^error\[pauses\]'
    never_says '^error\[first\]'
done
dismiss
