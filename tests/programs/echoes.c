// Repeats its input. With an argument, it survives and counts interrupts.
#include "case.h"
volatile sig_atomic_t interrupts;
static void count(int signal) { interrupts++; write(1, "interrupted\n", 12); }
int main(int argc, char **argv) {
    if (argc > 1) signal(SIGINT, count);
    if (isatty(0) && isatty(1) && tcgetpgrp(0) == getpgrp()) puts("on a terminal");
    for (char line[100]; fgets(line, sizeof line, stdin);) printf("got %s", line);
    printf("%d interrupts\n", interrupts);
}
