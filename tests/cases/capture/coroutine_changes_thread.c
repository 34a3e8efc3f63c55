// A call that begins on one thread returns on another.
// rv: event done(n: i32) = return travel(n)
// events: done(5)
#include "case.h"
#include <ucontext.h>
static ucontext_t scheduler, coroutine;
static char stack[1 << 16];
PROBED void travel(int n) { swapcontext(&coroutine, &scheduler); KEEP_FRAME(); }
static void begin(void) { travel(5); KEEP_FRAME(); }
static void resume(void) { swapcontext(&scheduler, &coroutine); }
int main(void) {
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, begin, 0);
    resume();
    CONCURRENTLY(resume);
}
