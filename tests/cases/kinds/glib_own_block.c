// A user's block for a bundled kind of lock takes its place, so one cycle is one finding.
// rv: import locks
// rv: lock mine(m) { acquire = call g_mutex_lock(m)  release = call g_mutex_unlock(m)
// rv:                try_acquire = return g_mutex_trylock(m) -> won: i32 if won != 0 }
// link: -l:libglib-2.0.so.0
// expect: lock_order
#include "glib.h"
GMutex *pair;
void forward(void) { UNDER(g_mutex, UNDER(g_mutex, , &pair[1]), &pair[0]); }
void backward(void) { UNDER(g_mutex, UNDER(g_mutex, , &pair[0]), &pair[1]); }
int main(void) { pair = calloc(2, sizeof *pair); CONCURRENTLY(forward, backward); }
