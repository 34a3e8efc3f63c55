// What looks like an inversion of GLib's locks and is none.
// link: -l:libglib-2.0.so.0
// expect: none
// warnings: none
#include "glib.h"
GMutex other, tried, *reused;
GRecMutex recursive, tried_recursive;
GRWLock readers;
int flags, *heap_flags;
size_t done = 1;
#define TAKE_OTHER() UNDER(g_mutex, , &other)

void forward(void) {
    UNDER(g_mutex, TAKE_OTHER(), &tried);
    UNDER(g_rec_mutex, TAKE_OTHER(), &tried_recursive);
    UNDER(g_rw_lock_reader, TAKE_OTHER(), &readers);
    UNDER(g_bit, TAKE_OTHER(), &flags, 0);
    UNDER(g_bit, TAKE_OTHER(), heap_flags, 0);
    g_mutex_init(reused);
    UNDER(g_mutex, TAKE_OTHER(), reused);
    g_mutex_clear(reused);
    // None of these is held afterwards.
    g_once_init_enter(&done);
    UNDER(g_rw_lock_reader, g_rw_lock_writer_trylock(&readers), &readers);
    UNDER(g_bit, g_bit_trylock(&flags, 2), &flags, 2);
    UNDER(g_rec_mutex, UNDER(g_mutex, UNDER(g_rec_mutex, , &recursive), &other), &recursive);
}

void backward(void) {
    g_mutex_lock(&other);
    if (g_mutex_trylock(&tried)) g_mutex_unlock(&tried);
    if (g_rec_mutex_trylock(&tried_recursive)) g_rec_mutex_unlock(&tried_recursive);
    UNDER(g_rw_lock_reader, , &readers);
    UNDER(g_bit, , &flags, 1);
    UNDER(g_bit, , heap_flags, 0);
    g_mutex_init(reused);
    UNDER(g_mutex, , reused);
    g_mutex_unlock(&other);
}

int main(void) {
    reused = calloc(1, sizeof *reused);
    heap_flags = calloc(1, sizeof *heap_flags);
    CONCURRENTLY(forward, backward);
}
