# shellcheck shell=bash
# --only-exe leaves other programs unprobed and unjudged, and still follows their children.
# shellcheck source=tests/scripts/trees/suite.bash
source "$TESTS/scripts/trees/suite.bash"
# shellcheck disable=SC2153 # The runner sets it.
read -ra backends <<<"$BACKENDS"
build_suite -g

for backend in "${backends[@]}"; do
    exits 66 rvtrace --backend "$backend" --spec bank.rv --format json --only-exe 'sec*' --record run.rec -- \
        sh -c './first invert overdraw; env ./second unlock overdraw; true'
    for _ in live recorded; do
        found {unlock_unowned,solvent}': ./second unlock overdraw'
        says '"caveats":0' '"events":2,' '"processes":1,'
        rvtrace check --spec bank.rv --format json run.rec >err || true
    done

    rm -f enough
    sh -c 'echo >begun; until [ -e enough ]; do ./first invert; ./second unlock; done' &
    program=$!
    soon rm begun 2>/dev/null
    : >err
    rvtrace --backend "$backend" --format json --only-exe second --pid $program 2>err &
    soon grep -q unlock_unowned err
    touch enough
    wait $! || true
    found 'unlock_unowned: ./second unlock'
done
[[ $BACKENDS != ebpf ]] || exit 0

# A program goes by the path that started it, by its executable, and by its script.
mkdir bin
ln -s ../first bin/link
ln -s bin folder
printf '#!%s unlock\n' "$PWD/bin/link" >script
chmod +x script
while read -r pattern command; do
    # shellcheck disable=SC2086 # It has several words.
    PATH=$PWD/bin:$PATH exits 66 rvtrace --only-exe "$pattern" -- $command
    never_says 'matched no program'
done <<'TABLE'
link link unlock
first link unlock
folder/l* link unlock
bin/link ./first unlock
script ./script
link ./script
TABLE
printf '#!/usr/bin/env link\n' >unlock
chmod +x unlock
PATH=:$PWD/bin:$PATH exits 66 rvtrace --only-exe unlock -- link unlock
exits 0 rvtrace --only-exe unlock -- ./second unlock

exits 0 rvtrace --only-exe frist -- sh -c './second; ./first invert'
says 'only-exe frist. matched no program' 'what ran was .first., ' '^rvtrace: no verdict'
exits 66 rvtrace --strict --spec bank.rv --format json --only-exe first --only-exe third -- ./first calm
never_says '"true"'
exits 125 rvtrace --only-exe 'a[' -- touch ran
says 'unclosed character class'

# The shell is passed over, but its waits still order its children.
build programs/suite/files.c
exits 0 rvtrace --format json --only-exe files -- sh -c './files a b; ./files b a; true'
found 'lock_order_latent: ./files a b; ./files b a'
