# shellcheck shell=bash
# Runs other scripts again, each with an `rvtrace` that chooses the ptrace back end.
chmod a+rx .
mkdir bin
cp "$(command -v rvtrace)" bin/real
printf '#!/bin/sh\nexec %s/bin/real --backend ptrace "$@"\n' "$PWD" >bin/rvtrace
chmod +x bin/rvtrace
for script in exit_status missing_program signal_is_passed_on started_by_script streams terminal without_root; do
    mkdir "$script"
    # shellcheck disable=SC2016
    PATH=$PWD/bin:$PATH env -C "$script" bash -c 'source "$TESTS/scripts/prelude.bash"; source "$0"' \
        "$TESTS/scripts/$script.sh"
done
