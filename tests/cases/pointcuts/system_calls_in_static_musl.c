// Every system call of a static program is probed, also those of a thread that unmaps its own stack.
// build: musl-gcc -O2 -g -static
// rv: event began() = call syscall:"*"(..) if function == "getppid"
// rv: event slept() = return syscall:"*"(..) if function == "nanosleep"
// counts: began=1 slept=1
#include "case.h"
static void *work(void *unused) { getppid(); return NULL; }
int main(void) { pthread_t thread; pthread_create(&thread, NULL, work, NULL); pthread_detach(thread); usleep(300000); puts("alive"); }
