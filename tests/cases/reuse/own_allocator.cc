// Another allocator keeps no size before its memory. Only a `delete` that is told one ends locks.
// build: c++ -std=c++20 -O2 -g -fno-builtin
// expect: lock_order
// mentions: beside_survivor
#include <atomic>
#include <cstring>
#include "reuse.h"

alignas(16) char arena[1 << 20];
std::atomic<size_t> used;
extern "C" void *malloc(size_t bytes) { return arena + used.fetch_add((bytes + 15) & ~15); }
extern "C" void *calloc(size_t count, size_t bytes) { return malloc(count * bytes); }
extern "C" void *realloc(void *old, size_t bytes) { return old ? memmove(malloc(bytes), old, bytes) : malloc(bytes); }
extern "C" void free(void *) {}
__attribute__((noipa)) void operator delete(void *, size_t) {}

std::mutex registry, beside_survivor;
struct Small { std::mutex lock; size_t like_a_size = 4097; };

int main() {
    Small *row = new Small[3];
    in_turn([&] { IN_ORDER(registry, row[1].lock); }, [&] { delete &row[1]; new (&row[1]) Small; },
            [&] { IN_ORDER(row[1].lock, registry); });
    in_turn([&] { IN_ORDER(beside_survivor, row[2].lock); }, [&] { delete &row[1]; operator delete(&row[1]); },
            [&] { IN_ORDER(row[2].lock, beside_survivor); });
}
