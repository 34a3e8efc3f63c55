// The program replaces `new` and `delete`, and leaves their other forms to libstdc++.
// spec: heap
// build: c++ -O2 -g -fno-allocation-dce
// expect: none
#include "case.h"
#include <new>
void *operator new(size_t size) { return malloc(size); }
void operator delete(void *block) noexcept { free(block); }
int main() { delete new int; delete[] new int[3]; delete new (std::nothrow) int; }
