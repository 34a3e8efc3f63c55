// Programs that run one after the other lock two files in any order.
// expect: none
// latent: ordered
#include "shared.h"
#include <spawn.h>
void run(char *outer, char *inner, int by_id) {
    pid_t child;
    siginfo_t info;
    posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){"app", outer, inner, NULL}, environ);
    if (by_id) waitid(P_PID, child, &info, WEXITED); else waitpid(child, NULL, 0);
}
int main(int count, char **arguments) {
    for (int i = 1; i < count; i++) flock(open(arguments[i], O_CREAT | O_RDWR, 0600), LOCK_EX);
    if (count == 1) { run("a", "b", 0); run("b", "a", 1); run("a", "b", 0); }
}
