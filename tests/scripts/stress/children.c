/* children killed: kills children before they can run.
   children many: has 120 at once.
   children again: replaces itself, over and over. */
#include "case.h"

int main(int count, char **arguments) {
    int gate[2];
    pipe(gate);
    if (!strcmp(arguments[1], "again")) {
        usleep(1000);
        execv(arguments[0], arguments);
    }
    int is_killing = !strcmp(arguments[1], "killed");
    for (int i = 0; i < (is_killing ? 5 : 120); i++) {
        pid_t child = fork();
        if (!child) {
            close(gate[1]);
            dup2(gate[0], 0);
            execl("/bin/cat", "cat", NULL);
        }
        if (is_killing) kill(child, SIGKILL);
    }
    if (!is_killing) usleep(300000);
    close(gate[1]);
    while (wait(NULL) > 0);
    puts("done");
}
