// `fd_path` gives what /proc has, whatever the descriptor stands for.
// rv: event same() = call compare(fd: i32, link: str) if fd_path(fd) == link
// rv: event other(path: str, link: str) = call compare(fd: i32, link) let path = fd_path(fd) if path != link
// rv: event regular() = call compare(fd: i32, _) if file_id(fd) != 0
// counts: same=9 other=0 regular=4
#include "case.h"
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
PROBED void compare(int fd, const char *link) { printf("%d\n", *link != 0); KEEP_FRAME(); }
static void check(int fd) {
    char name[64], link[4096] = "";
    sprintf(name, "/proc/self/fd/%d", fd);
    if (readlink(name, link, sizeof link - 1) > 0) compare(fd, link);
}
int main(void) {
    int ends[2], deleted = creat("deleted", 0600);
    if (pipe(ends) || unlink("deleted")) return 1;
    int all[] = {ends[0], deleted, socket(AF_UNIX, SOCK_STREAM, 0), eventfd(0, 0), memfd_create("note", 0), open("/", O_RDONLY),
                 open("/dev/null", O_RDONLY), open("/proc/self/status", O_RDONLY), open("app", O_RDONLY)};
    for (int i = 0; i < 9; i++) check(all[i]);
}
