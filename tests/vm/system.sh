# shellcheck shell=bash
# --system sees a process that was running before, and later ones, even of a program that nobody had run yet.
cat >ticks.rv <<'END'
event ticked(id: i32) = call tick(id)
event marked(id: i32) = call usdt:ticker:ticked(id)
END
ticker 9001 &
early=$!
attach --system --spec ticks.rv
until_said "\"event\":\"ticked\".*\"id\":9001.*\"pid\":$early\\b"
until_said '"event":"marked".*"id":9001'
ticker 9002 &
until_said "\"event\":\"ticked\".*\"id\":9002.*\"pid\":$!\\b"
cp /bin/ticker fresh
./fresh 9003 &
until_said '"event":"ticked".*"id":9003'
detach 0
kill -0 $early
