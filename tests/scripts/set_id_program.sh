# shellcheck shell=bash
((EUID == 0)) || ignore "only root can make a program that is set-id to another user"
cp "$(type -P id)" privileged
chmod u+s privileged
[[ $(unprivileged ./privileged -u) == 0 ]] || ignore "set-id programs have no effect in the temporary folder"

exits 125 unprivileged rvtrace -- ./privileged -u
says 'privileged' 'set-(user-)?(id|ID)|setuid' 'help:'

# As a child it keeps its privilege, unwatched.
exits 0 unprivileged rvtrace -- sh -c './privileged -u'
[[ $(<out) == 0 ]]
says 'privileged'
