# shellcheck shell=bash
build ../examples/bank.c
exits 66 rvtrace --spec locks.rv -- ./bank
[[ $(<out) == 'balance 1000, booked 1000' ]]
says '^error\[lock_order\]: .*accounts.*ledger.*opposite orders' '"teller" holds .accounts.' '"auditor" holds .ledger.'
says 'bank\.c:15 in deposit' 'bank\.c:24 in audit' 'pthread_mutex_lock\(&ledger\);' 'called from teller_main' 'help:'
never_says $'\e'
