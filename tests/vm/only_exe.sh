# shellcheck shell=bash
# --only-exe chooses among the processes of the system, and a finding has its command.
cp "$(command -v bash)" chosen
echo 'event masked(mask: i32) = call syscall:umask(mask) if mask < 4  property private { never masked(2) }' >masks.rv
mkfifo input
exec 3<>input

attach --system --spec masks.rv --only-exe chosen
./chosen -c 'until read -t 0.2; do umask 2; done' 'a b' <input &
program=$!
until_said '"type":"violation"' umask 3
umask 3
echo >&3
wait $program
detach 66
says "\"command\":\"./chosen -c 'until read -t 0.2; do umask 2; done' 'a b'\""
never_says '"mask":3'
