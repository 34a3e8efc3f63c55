# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
# The summary counts functions apart from variables and system calls, and a stripped static program is watched in part.
cat >app.c <<'CODE'
#include <unistd.h>
volatile int total;
__attribute__((noipa)) void add(int n) { total = n; }
int main(void) { add(getppid()); }
CODE
cc -O2 -static app.c -o app
strip app -o bare
cat >calls.rv <<'SPEC'
event asked() = call syscall:"get*"()
SPEC
cat >others.rv <<'SPEC'
event added() = call add()
event stored() = set total
property stores { assert eventually stored() }
SPEC

exits 0 rvtrace --spec calls.rv --spec others.rv --record run.rec -- ./app
says 'through 1 function, 1 variable and system calls of app$'
exits 0 rvtrace check --spec calls.rv --spec others.rv --format json run.rec
prints '"watched":\[\{"functions":1,"module":"app","system_calls":true,"variables":1\}\]'

exits 0 rvtrace --spec calls.rv -- ./bare
says 'bare` is not watched in full: it is static and stripped' 'through system calls of bare$'
exits 0 rvtrace --spec others.rv -- ./bare
says 'bare` is not watched: it is static and stripped' 'nothing was watched'
