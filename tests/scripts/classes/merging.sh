# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
build programs/orders.c
for order in ab ba bc ca gab gba Gab Gba AB BA; do
    exits 0 rvtrace --save-graph $order -- ./orders $order
done
[[ $(stat -c %a ab) == 600 ]]
exits 0 rvtrace --backend ptrace --save-graph again -- ./orders ab
cmp ab again

exits 0 rvtrace graph ab bc
prints '^rvtrace: no cycles between classes; merged 2 files, with 3 classes and 2 edges$'
exits 66 rvtrace graph ab ba
prints '^error\[lock_order\]' 'in `ab`, a thread of orders holds `a` and waits for `b`' 'orders.c:9 in nest' 'no single run'
exits 66 rvtrace graph --format json ab bc ca
prints '"property":"lock_order"' '"args":\{"class":"a","graph":"ca"\}' '"lock_order":"false"'
exits 0 rvtrace graph gab gba
prints 'so far only while `g` is held'
exits 66 rvtrace graph --strict gab gba
exits 66 rvtrace graph gab gba ba
exits 66 rvtrace graph Gab Gba
exits 0 rvtrace graph --strict AB BA

# A run that had the whole cycle knew more about it, and copies of that run add nothing.
exits 0 rvtrace --save-graph alone -- ./orders ab ba
cp alone copy
exits 0 rvtrace graph alone copy
prints 'too few threads' '1 note'
build cases/locks/inversion.c
exits 66 rvtrace --record run -- ./inversion
exits 66 rvtrace check --spec locks --save-graph replayed run
exits 66 rvtrace graph replayed
never_prints 'no single run'

# Each process is a run, and those that do the same are kept once.
exits 0 rvtrace --save-graph suite -- sh -c './orders ab; ./orders ab; ./orders ba'
[[ $(grep -c '"type":"run"' suite) == 2 ]]
exits 66 rvtrace graph suite

cp ab all
exits 0 rvtrace graph all bc --save-graph all
exits 66 rvtrace graph all ca
prints 'in `all`,' 'in `bc`,' 'in `ca`,'

exits 0 rvtrace graph ab bc gab --output order.rv
[[ $(tail -n 1 order.rv) == 'lock order g < a < b < c' ]]
exits 0 rvtrace --strict --spec order.rv -- ./orders ab bc gab
exits 66 rvtrace --spec order.rv -- ./orders ca
exits 0 rvtrace graph gab gba --output order.rv
says '`a` and `b` are on a cycle, so they get no order'
exits 0 rvtrace --spec order.rv -- ./orders gab gba
exits 66 rvtrace graph ab ba --format spec

exits 0 rvtrace graph gab ba --format dot
prints '\[label="g", fillcolor' '-> . \[label="nest", style=dashed'
never_prints start
sed 's/"name":"a"/"name":"<script>\\u001b[2J"/' ab >odd
for format in svg dot spec; do
    exits 0 rvtrace graph odd --format $format
    prints 'script.*\\u\{1b\}'
    never_prints $'\e'
done
exits 0 rvtrace --save-graph empty -- true
exits 0 rvtrace graph empty --output empty.svg
grep -q 'no locks were nested' empty.svg
