# shellcheck shell=bash
mkfifo trace
for lines in 'read,1 read,2' '{"event":"read","args":[1]} {"event":"read","args":[2]}'; do
    check - <trace >live &
    exec 3>trace
    echo "${lines% *}" >&3
    soon grep -q '0x1 is read' live
    echo "${lines#* }" >&3
    soon grep -q '0x2 is read' live
    exec 3>&-
    exits 66 wait $!
    grep -q 'read 2 events' live
done

# A bad record ends the check though the writer stays.
exec 3<>trace
echo read,x >&3
exits 125 check trace
