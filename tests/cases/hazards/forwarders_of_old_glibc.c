// Before 2.34, `libc.so.6` has lock functions that only jump to those of `libpthread`. They need no probe and no caveat.
// The plugin passes for such a library, by a function that only glibc has.
// plugin: libold.so
// rv: import locks
// rv: event ended() = call end()
// counts: ended=1
#include "case.h"
#include <dlfcn.h>
#ifdef PLUGIN
void __libc_setup_tls(void) {}
#define FORWARDER(name) \
    __asm__(".text; .p2align 4; .globl " #name "; .type " #name ",@function;" #name ": .cfi_startproc\n" \
            "mov twin(%rip), %rax; ror $17, %rax; xor %fs:0x30, %rax; jmp *%rax; .cfi_endproc; .size " #name ",.-" #name)
__attribute__((used)) static void *twin;
FORWARDER(pthread_mutex_lock);
FORWARDER(pthread_mutex_unlock);
#else
PROBED void end(void) { puts("done"); }
int main(void) { if (dlopen("./libold.so", RTLD_NOW)) end(); }
#endif
