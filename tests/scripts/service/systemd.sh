# shellcheck shell=bash
# The example's unit, under a manager of the test's own.
[[ -x /lib/systemd/systemd ]] || ignore 'it needs systemd'
# shellcheck source=tests/scripts/service/apart.bash
source "$TESTS/scripts/service/apart.bash"
mount -t tmpfs programs /usr/local/bin
mv app /usr/local/bin
cp rvtrace /usr/local/bin
cat /etc/passwd - <<<'app:x:54321:54321::/:/bin/false' >passwd
mount --bind passwd /etc/passwd

mkdir -p /run/systemd/system units/app.service.d
cp "$examples/app.service" units
printf '[Service]\nStandardError=append:%s\n' "$PWD/err" >units/app.service.d/no_journal.conf
printf '[Socket]\nListenStream=127.0.0.1:8080\n' >units/app.socket
for target in default basic sockets shutdown; do echo '[Unit]' >"units/$target.target"; done
export HOME=$PWD XDG_RUNTIME_DIR=/run XDG_CONFIG_HOME=$PWD XDG_STATE_HOME=$PWD SYSTEMD_UNIT_PATH=$PWD/units
unset DBUS_SESSION_BUS_ADDRESS
/lib/systemd/systemd --user --log-target=console &
control() { systemctl --user "$@"; }
shown() { control show --value --property "$1" app.service; }
soon control start app.socket 2>/dev/null
# Only the system's own manager lets other users notify it.
chmod a+w /run/systemd/notify

# A connection starts it, and it has the pid that systemd knows.
read -r -t 20 pid </dev/tcp/127.0.0.1/8080
control start app.service
[[ $(shown MainPID) == "$pid" && /proc/$pid/exe -ef /usr/local/bin/app && $(stat -c %u "/proc/$pid") == 54321 ]]
fed=$(shown WatchdogTimestampMonotonic)
is_fed() { (($(shown WatchdogTimestampMonotonic) > fed)); }
soon is_fed

control reload app.service
soon counts_violation

# SIGTERM goes to the watcher too.
control stop app.service
[[ $(shown Result) == success && $(shown NRestarts) == 0 ]]
says 'error\[lock_order\]' '1 error'
never_says 'warning'
exits 66 rvtrace graph app/locks.graph
