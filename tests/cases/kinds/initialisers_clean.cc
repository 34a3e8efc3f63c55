// An initialiser that has thrown holds nothing, one that is done makes nobody wait, and a new flag has no history.
// build: c++ -O2 -g
// expect: none
// warnings: none
#include <mutex>
#include "case.h"
MUTEX(m);
std::once_flag retried, done, reused;
thread_local bool fails;
PROBED int load() { if (fails) throw 1; return 1; }
PROBED int take() { LOCK(m); UNLOCK(m); return 1; }
PROBED int retried_setting() { static int value = load(); return value; }
PROBED int done_setting() { static int value = take(); return value; }
void forward() {
    fails = true;
    try { retried_setting(); } catch (int) {}
    try { std::call_once(retried, load); } catch (int) {}
    done_setting();
    std::call_once(done, take);
    std::call_once(reused, take);
    new (&reused) std::once_flag;
}
void backward() {
    done_setting();
    std::call_once(done, take);
    LOCK(m);
    retried_setting();
    done_setting();
    std::call_once(retried, load);
    std::call_once(done, take);
    std::call_once(reused, load);
    UNLOCK(m);
}
int main() { CONCURRENTLY(forward, backward); }
