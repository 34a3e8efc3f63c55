// The first try of each initialiser takes a mutex and throws. The second is begun under that mutex.
// build: c++ -O2 -g
// expect: lock_order lock_order
// warnings: none
// mentions: `setting::value` `prepared`
// frames: forward backward
#include <mutex>
#include "case.h"
MUTEX(a);
MUTEX(b);
std::once_flag prepared;
thread_local bool fails;
PROBED int load(pthread_mutex_t &m) { if (fails) { LOCK(m); UNLOCK(m); throw 1; } return 1; }
PROBED int setting() { static int value = load(a); return value; }
PROBED void prepare() { std::call_once(prepared, [] { load(b); }); }
PROBED void forward() {
    fails = true;
    try { setting(); } catch (int) {}
    try { prepare(); } catch (int) {}
}
PROBED void backward() { LOCK(a); setting(); UNLOCK(a); LOCK(b); prepare(); UNLOCK(b); KEEP_FRAME(); }
int main() { CONCURRENTLY(forward, backward); }
