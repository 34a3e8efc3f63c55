// A child of `vfork` takes an address that its parent has freed, and leaves the block to it.
// spec: heap
// build: cc -O2 -g -fno-builtin
// expect: none
#include "case.h"
void *volatile block;
int main(void) { free(malloc(24)); if (vfork() == 0) { block = malloc(24); _exit(0); } free(block); }
