// Each way to be on the disk before the rename, a log, and an inode that is used again.
// spec: durability
// expect: none
// warnings: none
// backends: auto inline ptrace
#include "case.h"
#include <fcntl.h>
static int written(int flags) { int fd = open("new", O_WRONLY | O_CREAT | flags, 0600); write(fd, "x", 1); return fd; }
static void replace(int fd) { close(fd); if (rename("new", "settings") != 0) abort(); }
int main(void) {
    int fd = written(0);
    fsync(fd);
    replace(fd);
    close(written(0));
    fdatasync(fd = open("new", O_RDONLY));
    replace(fd);
    replace(written(O_SYNC));
    replace(written(O_APPEND));
    close(written(0));
    unlink("new");
    replace(creat("new", 0600));
}
