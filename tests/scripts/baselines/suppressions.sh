# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# ThreadSanitizer's rules and our own, on one recorded run.
# shellcheck source=tests/scripts/baselines/faults.bash
source "$TESTS/scripts/baselines/faults.bash"
faults -O2
every exits 66 rvtrace --record run.rec

# suppresses NUMBER RULE...
suppresses() {
    printf '%s\n' "${@:2}" >rules
    rvtrace check --spec locks --format json --suppressions rules run.rec >out || [[ $? == 66 ]]
    summary suppressed "$1" violations $((6 - $1))
}
suppresses 1 deadlock:backward
prints '^\{"type":"suppressed".*"suppression":"deadlock:backward"'
suppresses 4 'deadlock:programs/fau*.c$'
suppresses 4 'deadlock:^run$'
suppresses 2 'mutex:/faults$'
suppresses 1 'mutex:^own$'
suppresses 6 called_from_lib:faults
suppresses 0 called_from_lib:libc.so 'race:*' 'deadlock:^ackward' mutex:backward class:cart
suppresses 1 class:cart.mutex
suppresses 2 'class:row*'
suppresses 1 'exit_locked:*'
suppresses 1 lock_order:take_d
suppresses 1 fingerprint:6ff77fdd160c8bb5

printf '# Caf\xe9\r\n\r\n  deadlock:*\t\r\nthread:worker\r\nsignal:handler\r\ndedlock:x\r\nlock_order:forward' >first
printf 'mutex:\nrace:libfoo.so\n' | iconv -t UTF-16 >second
every exits 0 rvtrace --strict --suppressions first --suppressions second --save-baseline saved
says 'no new violations; 6 suppressed findings' 'saving 0 findings' 'first:4: the suppression `thread:worker` was not used' \
    'first:5: ' 'first:6: ' 'did you mean the type `deadlock`' 'second:2: '
never_says 'first:[37]:|second:1:|^error'

for line in 'deadlock backward' ':x' 'fingerprint:12' '<<<<<<< HEAD'; do
    printf '\n%s\n' "$line" >bad
    exits 125 rvtrace --suppressions bad -- touch ran
    says 'bad:2: '
done
exits 125 rvtrace --suppressions missing -- touch ran
[[ ! -e ran ]]
