# shellcheck shell=bash
build cases/locks/inversion.c
build scripts/ptrace/execs.c
touch not_a_program
for way in call thread spawn; do
    exits 66 rvtrace --backend ptrace -- ./execs "$way" ./inversion unused
    says 'error\[lock_order\]'
    exits 66 rvtrace --backend ptrace -- ./execs "$way" ./not_a_program unused ./inversion
    prints 'Permission denied'
done

# Many at once, of which some are stopped or killed on the way.
cat >crowd <<'END'
for round in $(seq 40); do
    /bin/echo "$round" &
    /bin/sleep 30 &
    kill -STOP $!
    /bin/true
    kill -KILL $!
    /bin/sleep 30 &
    kill -KILL $!
done
wait
END
exits 0 rvtrace --backend ptrace -- sh crowd
diff <(sort -n out) <(seq 40)
