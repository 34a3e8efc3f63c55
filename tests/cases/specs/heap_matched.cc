// Every form of `new`, with its own `delete`.
// spec: heap
// build: c++ -O0 -g
// expect: none
#include "case.h"
#include <new>
#include <string>
struct alignas(64) Wide { char bytes[64]; };
int main() {
    delete new int;
    delete[] new int[3];
    delete[] new std::string[3];
    delete new (std::nothrow) int;
    delete[] new (std::nothrow) int[3];
    delete new Wide;
    delete[] new Wide[3];
    free(new (malloc(4)) int);
    try { throw std::string(100, 'x'); } catch (...) {}
}
