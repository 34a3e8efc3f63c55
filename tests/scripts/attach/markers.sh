# shellcheck shell=bash
# A marker's semaphore is lowered again, even by the next attachment.
# shellcheck source=tests/scripts/attach/servant.bash
source "$TESTS/scripts/attach/servant.bash"
cat >app.c <<'END'
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>
volatile unsigned short shop_sold_semaphore __attribute__((section(".probes")));
int main(void) {
    for (char line[99] = ""; printf("%d\n", shop_sold_semaphore), fflush(stdout), fgets(line, 99, stdin);)
        if (shop_sold_semaphore) DTRACE_PROBE(shop, sold);
}
END
cc -O2 app.c -o app
echo 'event sold() = call usdt:sold()' >app.rv
counts() { order ask && ((answer == $1)); }
serve ./app
for run in "${backends[0]}:KILL:137" "${backends[@]/%/:TERM:0}"; do
    IFS=: read -r backend signal status <<<"$run"
    rvtrace --backend "$backend" --spec app.rv --events --pid "$servant" 2>err 7>&- &
    watcher=$!
    is_sold() { order ask && grep -q 'sold.*(' err; }
    soon is_sold
    counts 1
    leave "$status" "$signal"
    : >err
    # The kernel lowers its own.
    if [[ $backend == ebpf ]]; then soon counts 0; else counts $((status != 0)); fi
done
dismiss
