# shellcheck shell=bash
((EUID == 0)) || ignore "only root can make a program that is set-id to another user"
cp "$(type -P id)" privileged
cp privileged forbidden
chmod 4755 privileged
chmod 4750 forbidden
[[ $(unprivileged ./privileged -u) == 0 ]] || ignore "set-id programs have no effect in the temporary folder"
build cases/locks/inversion.c
build scripts/ptrace/execs.c

for way in call thread spawn; do
    exits 0 unprivileged rvtrace --backend ptrace -- ./execs "$way" ./privileged -u
    [[ $(<out) == 0 ]]
    says 'privileged'

    # A task whose call fails is watched again, and so is its next program.
    exits 66 unprivileged rvtrace --backend ptrace -- ./execs "$way" ./forbidden -u ./inversion
    prints 'Permission denied'
    says 'error\[lock_order\]'
done
