# shellcheck shell=bash disable=SC2153 # The runner sets BACKENDS.
# The core does not depend on the process's limit or on its `SIGABRT`, and only the process that has hung is killed.
read -ra backends <<<"$BACKENDS"
build programs/hangs.c
ulimit -c 0
for backend in "${backends[@]}"; do
    exits 66 rvtrace --backend "$backend" --on-deadlock core -- sh -c './hangs mutex; echo "the shell saw $?"'
    prints 'the shell saw 137'
    core=$(echo core.*)
    says "was killed; its core file is .$PWD/$core."
    [[ $(stat -c %a "$core") == 600 ]]
    exits 0 gdb -nx -batch -ex 'thread apply all backtrace' -ex 'print scene' hangs "$core"
    prints ' in forward ' ' in backward ' '"mutex"'
    rm "$core"
done
