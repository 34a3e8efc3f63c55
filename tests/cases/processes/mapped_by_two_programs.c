// Robust mutexes in a file are the same for two programs that map it at different addresses.
// expect: lock_order
// frames: forward backward
// mentions: locks.map
#include "shared.h"
pthread_mutex_t *m;
PROBED void forward(void) { NEST(m[0], m[1]); }
PROBED void backward(void) { NEST(m[1], m[0]); }
void start_again(void) { execl("/proc/self/exe", "app", "again", NULL); }
int main(int count, char **arguments) {
    if (count > 1) map_shared(NULL);
    m = map_shared("locks.map");
    if (count > 1) return backward(), 0;
    init_shared(m, 2, PTHREAD_MUTEX_ROBUST);
    in_two_processes(forward, start_again);
}
