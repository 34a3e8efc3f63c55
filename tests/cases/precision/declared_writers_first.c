// A program's own read-write lock lets writers go first, and one thread reads it twice.
// rv: lock latch(l) { writers_first  acquire = call latch_write(l)  acquire_shared = call latch_read(l)  release = call latch_end(l) }
// expect: lock_order
// frames: reader writer
#include "case.h"
int table;
PROBED void latch_read(int *l) { __atomic_fetch_add(l, 1, __ATOMIC_ACQUIRE); }
PROBED void latch_write(int *l) { while (__atomic_load_n(l, __ATOMIC_ACQUIRE)); __atomic_fetch_add(l, 1, __ATOMIC_ACQUIRE); }
PROBED void latch_end(int *l) { __atomic_fetch_sub(l, 1, __ATOMIC_RELEASE); }
PROBED void reader(void) { latch_read(&table); latch_read(&table); latch_end(&table); latch_end(&table); KEEP_FRAME(); }
PROBED void writer(void) { latch_write(&table); latch_end(&table); KEEP_FRAME(); }
int main(void) { CONCURRENTLY(writer, reader); }
