# shellcheck shell=bash
# A launched program is held while the reader of the events has stopped, and none is lost. It outlives a killed rvtrace.
cat >app.c <<'END'
#include <stdio.h>
char text[4000];
__attribute__((noipa)) void note(const char *text) { __asm__ volatile("nop"); }
int main(void) {
    for (int i = 0; i < sizeof text - 1; i++) text[i] = 'x';
    for (int i = 0; i < 15000; i++) note(text);
    fclose(fopen("done", "w"));
}
END
cc -O2 -w app.c -o app
echo 'event noted(text: str) = call note(text)' >app.rv
mkfifo pipe
is_held() { grep -qs 'tracing stop' "/proc/$(pgrep -P "$watcher" -x app)/status" && sleep 0.5 && [[ ! -f 'done' ]]; }
stall() {
    rm -f 'done'
    rvtrace --backend ebpf --spec app.rv --events --format json --output pipe -- ./app &
    watcher=$!
    exec 7<pipe
    read -r -u 7 _
    soon has_stalled
}
has_stalled() { is_held && is_held && is_held; }

stall
grep -o '"event":"noted"\|"lost":[0-9]*' <&7 | uniq -c >out
wait "$watcher"
prints '15000 "event"' '"lost":0'

stall
kill -KILL "$watcher"
soon test -f 'done'
