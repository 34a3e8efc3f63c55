// A block is freed twice.
// spec: heap
// build: cc -O2 -g -fno-builtin
// expect: double_free
// frames: first second
#include "case.h"
PROBED void first(void *block) { free(block); KEEP_FRAME(); }
PROBED void second(void *block) { free(block); KEEP_FRAME(); }
int main(void) { free(malloc(24)); void *block = malloc(24); first(block); second(block); }
