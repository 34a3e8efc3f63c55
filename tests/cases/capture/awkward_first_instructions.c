// Functions that begin with what takes no uprobe, one whose loop begins at its entry, and a system call that is jumped to.
// rv: event locked(n: i32) = call begins_locked(_, n)
// rv: event vector(n: i32) = call begins_with_vector(n)
// rv: event looped(n: i32) = call loops_to_entry(n)
// rv: event slept(fd: i32) = call syscall:fsync(fd)
// events: locked(5) vector(6) looped(3) looped(1) slept(70) slept(81)
#include "case.h"
void begins_locked(int *, int), begins_with_vector(int), loops_to_entry(int), sync_either(int, int);
#define FUNCTION(name, body) ".globl " #name "\n.type " #name ",@function\n" #name ": .cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ",.-" #name "\n"
__asm__(".text\n"
        FUNCTION(begins_locked, "lock incl (%rdi); mov $0, %esi; ret")
        FUNCTION(begins_with_vector, "vmovd %edi, %xmm0; mov $0, %edi; ret")
        FUNCTION(loops_to_entry, "1: mov $0, %eax; sub $1, %edi; jg 1b; ret")
        FUNCTION(sync_either, "mov $74, %eax; test %esi, %esi; jz 1f; mov $74, %eax; add $1, %edi\n1: syscall; mov $0, %eax; ret"));
int main(void) {
    int count = 0;
    begins_locked(&count, 5); begins_with_vector(6); loops_to_entry(3); loops_to_entry(1);
    sync_either(70, 0); sync_either(80, 1);
    printf("%d\n", count);
}
