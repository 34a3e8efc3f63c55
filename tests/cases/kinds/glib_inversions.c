// Each of GLib's locks is in a cycle, which is reported once and by the lock's own name.
// link: -l:libglib-2.0.so.0
// expect: lock_order lock_order lock_order lock_order lock_order lock_order
// mentions: `devices` `queue` `registry` `table` `flags.bit3` `type_id`
// frames: forward backward
#include "glib.h"
GMutex devices, queue, inner[6];
GCond filled;
GRecMutex registry;
GRWLock table;
int flags;
size_t type_id;
#define TAKE(n) UNDER(g_mutex, , &inner[n])

PROBED void forward(void) {
    if (g_mutex_trylock(&devices)) { TAKE(0); g_mutex_unlock(&devices); }
    UNDER(g_mutex, TAKE(1), &queue);
    if (g_rec_mutex_trylock(&registry)) { TAKE(2); g_rec_mutex_unlock(&registry); }
    UNDER(g_rw_lock_reader, TAKE(3), &table);
    UNDER(g_bit, TAKE(4), &flags, 3);
    if (g_once_init_enter(&type_id)) { TAKE(5); g_once_init_leave(&type_id, 1); }
    KEEP_FRAME();
}

PROBED void backward(void) {
    UNDER(g_mutex, UNDER(g_mutex, , &devices), &inner[0]);
    // The wait takes `queue` again, under the other.
    if (g_mutex_trylock(&queue)) {
        if (g_mutex_trylock(&inner[1])) { g_cond_wait_until(&filled, &queue, g_get_monotonic_time() + 1000); g_mutex_unlock(&inner[1]); }
        g_mutex_unlock(&queue);
    }
    UNDER(g_mutex, UNDER(g_rec_mutex, , &registry), &inner[2]);
    UNDER(g_mutex, UNDER(g_rw_lock_writer, , &table), &inner[3]);
    UNDER(g_mutex, UNDER(g_bit, , &flags, 3), &inner[4]);
    UNDER(g_mutex, g_once_init_enter(&type_id), &inner[5]);
}

int main(void) { CONCURRENTLY(forward, backward); }
