// A function of one byte that runs on into the next still has a return, and a frame for `depth`.
// rv: event inside(d: u32) = call inner() let d = depth(outer)
// rv: event left() = return outer()
// events: inside(1) left() inside(0)
#include "case.h"
void outer(void);
__asm__(".text\n.globl outer, rest\n.type outer,@function\n.type rest,@function\n"
        "outer: push %rbx\n.size outer,1\nrest: call inner\npop %rbx\nret\n.size rest,.-rest\n");
PROBED void inner(void) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
int main(void) { outer(); inner(); KEEP_FRAME(); }
