// A function that begins with a marker's `nop`, as some lock functions of glibc do, has room for a jump.
// backends: inline
// rv: event marked(n: i32) = call begins_with_nop(n)
// events: marked(5)
#include "case.h"
int begins_with_nop(int);
__asm__(".text; .p2align 4; .globl begins_with_nop; .type begins_with_nop,@function; begins_with_nop: .cfi_startproc\n"
        "nop; lea 1000(%rdi), %eax; ret; .cfi_endproc; .size begins_with_nop,.-begins_with_nop");
int main(void) { printf("%d\n", begins_with_nop(5)); }
