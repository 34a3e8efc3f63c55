# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# A program that adds a seccomp filter is never killed for a probe's system call, and what that hides is said.
build programs/confined.c
echo 'event ticked() = call tick()' >tick.rv

for backend in inline ptrace; do
    exits 66 rvtrace --backend $backend -- ./confined amid_threads </dev/null
    never_says 'not watched'
    exits 66 rvtrace --backend $backend -- sh -c './confined forks; echo $?' </dev/null
    says 'not watched in full: its seccomp filter forbids `getpid`'
    prints '^3$'
done

# A child's filter is not its parent's, even where none can be read.
exits 66 unprivileged rvtrace -- ./confined child_only </dev/null

# Nor once rvtrace is dead.
mkfifo input
rvtrace --spec locks --spec tick.rv --events -- sh -c './confined forks; echo $? >status' <input 2>err &
exec 7>input
soon grep -q ticked err
kill -KILL $!
exec 7>&-
soon test -s status
[[ $(<status) == 3 ]]

./confined strict </dev/null || [[ $? == 3 ]] || ignore "strict mode cannot be entered under a filter"
exits 3 rvtrace -- ./confined strict </dev/null
says '1 note'
never_says 'not watched'
# That mode forbids even the vDSO's clock.
exits 3 rvtrace --spec tick.rv --events -- ./confined strict </dev/null
says 'not watched in full: its seccomp filter forbids `clock_gettime`'
