// The fsync comes while the text is still in the stream's buffer.
// spec: durability
// expect: none
// warnings: rename_before_fsync
// backends: auto inline ptrace
#include "case.h"
#include <fcntl.h>
int main(void) {
    FILE *file = fopen("new", "w");
    fputs("text", file);
    fsync(fileno(file));
    fclose(file);
    return renameat(open(".", O_RDONLY), "new", AT_FDCWD, "./settings");
}
