// A GMutex, a GRecMutex and the lock inside `fflush` form a cycle in a process that was already running.
// attach: 1
// link: -l:libglib-2.0.so.0
// expect: lock_order
// mentions: `devices` `registry` `stderr`
#include "glib.h"
GMutex devices;
GRecMutex registry;
// The threads take turns, so that they never deadlock.
_Atomic int turn;
void *work(void *own) {
    for (;; turn = (turn + 1) % 3) {
        while (turn != (long)own) usleep(1000);
        if (turn == 0) UNDER(g_mutex, UNDER(g_rec_mutex, , &registry), &devices);
        if (turn == 1) UNDER(g_rec_mutex, fflush(stderr), &registry);
        if (turn == 2) { flockfile(stderr); UNDER(g_mutex, , &devices); funlockfile(stderr); }
    }
}
int main(void) {
    pthread_t thread;
    for (long i = 0; i < 3; i++) pthread_create(&thread, NULL, work, (void *)i);
    READY_UNTIL_INPUT_ENDS();
}
