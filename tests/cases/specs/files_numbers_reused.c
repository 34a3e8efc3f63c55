// A number comes back through `dup2` and through a socket, and threads take each other's.
// spec: files
// expect: none
#include "case.h"
#include <fcntl.h>
#include <sys/socket.h>
static void churn(void) { for (int i = 0; i < 20000; i++) close(dup(0)); }
static void *in_thread(void *unused) { churn(); return NULL; }
int main(void) {
    int ends[2], fd;
    char byte, control[CMSG_SPACE(sizeof fd)] = {0};
    struct iovec data = {&byte, 1};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    fd = open("/dev/null", O_WRONLY);
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &fd, sizeof fd);
    sendmsg(ends[0], &message, 0);
    close(fd);
    printf("%d\n", fcntl(fd, F_GETFD));
    recvmsg(ends[1], &message, 0);
    printf("%zd\n", read(fd, &byte, 1));
    close(fd);
    close(dup2(0, fd));

    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    churn();
    pthread_join(thread, NULL);
}
