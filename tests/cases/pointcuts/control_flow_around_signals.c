// A handler that interrupts a probe is still inside the open calls, and so is the code that it jumps back to.
// rv: event busy() = return busy(n: i32) if n == 0
// rv: event inside() = call leaf() if cflow(outer)
// rv: event outside() = call leaf() if not cflow(outer)
// counts: inside=200 outside=1
#include "case.h"
#include <setjmp.h>
static sigjmp_buf again;
PROBED void busy(int n) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
PROBED void leaf(void) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
PROBED void deep(void) { volatile char room[2000]; room[0] = 0; leaf(); room[1] = room[0]; }
static void give_up(int signal) { leaf(); siglongjmp(again, 1); }
PROBED void outer(void) {
    for (volatile int round = 0; round < 100; round++) {
        if (!sigsetjmp(again, 1)) {
            ualarm(200, 0);
            for (;;) busy(1);
        }
        deep();
    }
}
int main(void) { signal(SIGALRM, give_up); outer(); deep(); }
