// Writes three records to the file `journal`, and commits each. With an argument, it does not sync the second.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noipa)) void commit(int record) { printf("committed %d\n", record); }

int main(int argc, char **argv) {
    int fd = open("journal", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int record = 1; record <= 3; record++) {
        if (write(fd, "abcdefghijklmnopqrstuvwxyz", record + 10) < 0) return 1;
        if (argc == 1 || record != 2) fsync(fd);
        commit(record);
    }
    // The kernel refuses this one.
    if (write(open("journal", O_RDONLY), "x", 1) >= 0) return 1;
    usleep(1000);
    return close(fd);
}
