// Locks the files that it is given, in order.
#include <fcntl.h>
#include <sys/file.h>

int main(int count, char **paths) {
    for (int at = 1; at < count; at++) flock(open(paths[at], O_CREAT | O_RDWR, 0600), LOCK_EX);
}
