/* Locks that processes share. */
#include "case.h"
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

static inline void init_shared(pthread_mutex_t *m, int count, int robustness) {
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&shared, robustness);
    for (int i = 0; i < count; i++) pthread_mutex_init(&m[i], &shared);
}

/* A page of a file, or with NULL an anonymous one. */
static inline void *map_shared(const char *path) {
    int fd = path ? open(path, O_CREAT | O_RDWR, 0600) : -1;
    if (path && ftruncate(fd, 4096)) abort();
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | (path ? 0 : MAP_ANONYMOUS), fd, 0);
}

static inline int lock_range(int fd, int command, short type, off_t start, off_t length) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    return fcntl(fd, command, &range);
}

/* Runs two steps in two children, one after the other, though only a pipe says so. */
static inline void in_two_processes(step first, step second) {
    int turn[2];
    char nothing;
    if (pipe(turn)) abort();
    if (fork() == 0) { first(); _exit(0); }
    close(turn[1]);
    if (fork() == 0) { while (read(turn[0], &nothing, 1)); second(); _exit(0); }
    while (wait(NULL) > 0);
}
