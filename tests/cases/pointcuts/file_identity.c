// A descriptor and a path of one file have one number, and only regular files have any.
// rv: event same(fd: i32) = call compare(fd, path: str) if file_id(fd) != 0 and file_id(fd) == file_id(-100, path)
// events: same(50)
// backends: auto inline ptrace
#include "case.h"
#include <fcntl.h>
PROBED void compare(int fd, const char *path) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
int main(void) {
    compare(dup2(open("app", O_RDONLY), 50), "./app");
    compare(dup2(open("app", O_RDONLY), 51), "missing");
    compare(dup2(open(".", O_RDONLY), 52), ".");
}
