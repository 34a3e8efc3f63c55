# shellcheck shell=bash
untraced() {
    grep -q '^TracerPid:[[:space:]]*0$' "/proc/$(<pid)/status"
}
mkfifo input
rvtrace -- sh -c 'echo $$ >pid; exec cat' <input >out 2>err &
exec 3>input
echo running >&3
soon grep -q running out
soon untraced
exec 3>&-
wait $!
