// A child has its own copy of `shared`, so it does not race with the parent's thread. Its own threads race on `own`.
// rv: import races
// rv: watch shared, own
// expect: data_race
// bindings: variable=own
#include "case.h"
volatile long shared, own;
void touch(void) { own = 1; }
void in_parent(void) { shared = 1; }
void split(void) {
    if (fork() == 0) { shared = 2; CONCURRENTLY(touch, touch); _exit(0); }
    wait(NULL);
}
int main(void) { CONCURRENTLY(in_parent, split); }
