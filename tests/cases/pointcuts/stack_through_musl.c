// musl has no call frame information, and the program's own frames are found all the same.
// build: musl-gcc -O2 -g
// rv: event failed() = return syscall:write(..) -> result if result < 0 | return syscall:writev(..) -> result if result < 0
// rv: property written { never failed() }
// expect: written written
// frames: directly buffered main
#include "case.h"
PROBED void directly(void) { write(99, "x", 1); KEEP_FRAME(); }
PROBED void buffered(void) { FILE *full = fopen("/dev/full", "w"); fputs("x", full); fclose(full); KEEP_FRAME(); }
int main(void) { directly(); buffered(); }
