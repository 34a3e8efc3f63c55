// In a static program, the C library's own calls of `free` come from the same module as the program's.
// spec: heap
// build: cc -O2 -g -fno-builtin -static
// expect: none
#include "heap_addresses_reused.c"
