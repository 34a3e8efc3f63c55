// A jump at the entry would lie in two pages, of which a dying rvtrace might write only one. A short jump takes its place.
// attach: 2
// backends: auto
// rv: event called() = call straddling()
// rv: property quiet { never called() }
// expect: quiet
#include "attach/inversion.h"
__asm__(".text; .balign 4096; .skip 4096 - 3, 0xcc; .globl straddling; .type straddling, @function; straddling:"
        "xor %eax, %eax; .rept 6; mov $1, %ecx; .endr; ret; .size straddling, . - straddling");
void straddling(void);
static void call(void) { straddling(); if (*(volatile unsigned char *)straddling == 0xe9) abort(); }
int main(void) { KEEP_DOING(call); }
