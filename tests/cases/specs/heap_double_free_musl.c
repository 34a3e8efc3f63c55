// A block is freed twice, under musl.
// spec: heap
// build: musl-gcc -O2 -g -fno-builtin
// expect: double_free
// frames: first second
#include "heap_double_free.c"
