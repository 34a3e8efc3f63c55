// Unlocked, closed, refused, shared and disjoint: nothing here holds one file while it waits for the other.
// expect: none
#include "shared.h"
int file(const char *name) { return open(name, O_CREAT | O_RDWR, 0600); }
void *close_it(void *fd) { close((long)fd); return NULL; }
void wait_for(int fd) { flock(fd, LOCK_EX); flock(fd, LOCK_UN); lockf(fd, F_LOCK, 0); lockf(fd, F_ULOCK, 0); }
void all(const char *outer, const char *inner, off_t record) {
    int x = file(outer), y = file(inner);
    pthread_t closer;
    flock(x, LOCK_EX); flock(x, LOCK_UN); wait_for(y);
    flock(x, LOCK_SH); flock(x, LOCK_EX); close(x); wait_for(y);
    flock(x = file(outer), LOCK_EX); fclose(fdopen(x, "r")); wait_for(y);
    flock(x = file(outer), LOCK_EX); pthread_create(&closer, NULL, close_it, (void *)(long)x); pthread_join(closer, NULL); wait_for(y);
    x = file(outer);
    lock_range(x, F_SETLKW, F_WRLCK, 0, 1); lock_range(x, F_SETLKW, F_WRLCK, 1, 1); lock_range(x, F_SETLK, F_UNLCK, 0, 2); wait_for(y);
    flock(x, LOCK_SH); flock(y, LOCK_SH); flock(x, LOCK_UN); flock(y, LOCK_UN);
    lock_range(x, F_SETLKW, F_WRLCK, record, 1); lock_range(y, F_SETLKW, F_WRLCK, record, 1); lockf(x, F_ULOCK, 0); lockf(y, F_ULOCK, 0);
    flock(open(outer, O_PATH), LOCK_EX); fcntl(x, F_SETLK, NULL); wait_for(y);
}
void forward(void) { all("a", "b", 10); }
void backward(void) { all("b", "a", 20); }
int main(void) { in_two_processes(forward, backward); }
