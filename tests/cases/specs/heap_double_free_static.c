// A block is freed twice, in a static program.
// spec: heap
// build: cc -O2 -g -static -fno-builtin
// expect: double_free
// frames: first second
#include "heap_double_free.c"
