// Through a wrapper, through `syscall`, from a thread and a child, with a result written to the top of the stack.
// rv: event moved(name: str, error: i32) = return syscall:"*chdir"(..) let name = function let error = errno
// rv: event opened(path: str) = call syscall:openat(_, path, ..) if path == "nothing"
// rv: event piped(first: i32) = return syscall:pipe2(ends, _) -> status if status == 0 let first = *ends > 2
// events: moved(chdir,0) moved(fchdir,9) moved(chdir,2) opened(nothing) moved(chdir,0) piped(1)
#include "case.h"
#include <sys/syscall.h>
void opens(void) { fopen("nothing", "r"); }
PROBED void pipes(void) { int ends[2]; pipe2(ends, 0); KEEP_FRAME(); }
int main(void) {
    chdir("."); syscall(SYS_fchdir, 99); syscall(SYS_chdir, "/no/such/folder"); syscall(SYS_getpid);
    CONCURRENTLY(opens);
    if (fork() == 0) _exit(chdir("."));
    wait(NULL);
    pipes();
}
