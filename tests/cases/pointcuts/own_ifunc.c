// A program's own IFUNC, at entry and return.
// rv: event summed(n: i32, result: i32) = return sum(n) -> result
// events: summed(4,6)
#include "case.h"
__attribute__((target_clones("avx2", "default"))) int sum(int n) { int all = 0; for (volatile int i = 0; i < n; i++) all += i; return all; }
int main(int argc, char **argv) { printf("%d\n", sum(argc + 3)); }
