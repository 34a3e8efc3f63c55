// A child of one thread may call anything, and so may a fork handler and the next program.
// spec: fork
// expect: none
// warnings: none
#include "case.h"
void *volatile kept;
static void *idle(void *unused) { pause(); return NULL; }
static void in_child(void) { kept = malloc(8); }
int main(void) {
    if (fork() == 0) { localtime(&(time_t){0}); exit(0); }
    wait(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_atfork(NULL, NULL, in_child);
    if (fork() == 0) { execlp("date", "date", "--date=@0", NULL); _exit(1); }
    wait(NULL);
    return system("true");
}
