// A call that leaves through a pointer returns to two bytes before a jump's target, and takes no breakpoint.
// backends: inline
// rv: event applied(result: i32) = return apply(..) -> result
// events: applied(8) applied(8)
#include "case.h"
PROBED long twice(long n) { return 2 * n; }
PROBED long apply(long (*function)(long), long n) { return function(n); }
int cramped(long (*)(long), long);
__asm__(".text\n.globl cramped\n.type cramped,@function\ncramped: .cfi_startproc\npush %rbx\nxor %ebx,%ebx\ntest %rsi,%rsi\njz 1f\n"
        "call apply\nmov %eax,%ebx\n1: mov %ebx,%eax\nadd $1000,%eax\nadd $2000,%eax\nadd $3000,%eax\npop %rbx\nret\n.cfi_endproc\n.size cramped,.-cramped\n");
static void *idle(void *unused) { pause(); return NULL; }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    for (int n = 0; n < 4; n++) printf("%d\n", cramped(twice, n % 2 * 4));
}
