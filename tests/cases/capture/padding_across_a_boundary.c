// The padding after a function is room for a jump, also where one long `nop` crosses a multiple of 16.
// backends: inline
// rv: event called(n: i32) = call cramped(n)
// events: called(5)
#include "case.h"
void cramped(int);
__asm__(".text; .p2align 5; .skip 14, 0xcc; .globl cramped; .type cramped,@function; cramped: .cfi_startproc\n"
        "ret; .cfi_endproc; .size cramped,.-cramped; .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0; .p2align 5");
int main(void) { cramped(5); }
