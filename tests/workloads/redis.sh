# shellcheck shell=bash
# Serves redis-benchmark with threads for its input and output, and frees the keys in the background.
# locks: mutex=1000
rm -rf socket appendonlydir appendonly.aof
"$@" redis-server --port 0 --unixsocket socket --save '' --appendonly yes --io-threads 2 --io-threads-do-reads yes >/dev/null &
server=$!
trap 'kill "$server" 2>/dev/null || true' EXIT
until [[ $(redis-cli -s socket ping 2>&1) == PONG ]]; do
    kill -0 "$server"
    sleep 0.02
done
redis-benchmark -s socket -c 16 -P 8 -n $((SCALE * 2048)) -t set,get,incr,lpush,lpop -q >/dev/null
redis-cli -s socket flushall async
redis-cli -s socket shutdown nosave
wait "$server"
