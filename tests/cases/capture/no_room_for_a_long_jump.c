// Three bytes before another function's way in, and a lone `ret`, take no breakpoint; nor does memcpy.
// build: cc -O2 -g -fno-builtin
// backends: inline
// rv: event entered(n: i32) = call cramped(n)
// rv: event left(result: i32) = return cramped(..) -> result
// rv: event copied(length: u64) = call libc:memcpy(_, _, length) if length == 77
// events: entered(0) left(0) entered(2) left(1002) copied(77)
#include "case.h"
int cramped(int), side_door(int);
__asm__(".text\n"
        ".globl side_door\n.type side_door,@function\nside_door: .cfi_startproc\nmov %rdi,%rax\njmp 1f\n.cfi_endproc\n.size side_door,.-side_door\n"
        ".globl cramped\n.type cramped,@function\ncramped: .cfi_startproc\nmov %rdi,%rax\n"
        "1: test %eax,%eax\n{disp32} jz 2f\nadd $600,%eax\nadd $200,%eax\nadd $200,%eax\nnop\nnop\nnop\nnop\nret\n"
        "2: ret\nud2\n.cfi_endproc\n.size cramped,.-cramped\n");
char from[80], to[80];
int main(void) { int first = cramped(0); printf("%d %d\n", first, cramped(2)); memcpy(to, from, 77); }
