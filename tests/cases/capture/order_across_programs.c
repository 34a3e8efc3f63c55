// Events of a program that another one starts and waits for come between that one's.
// rv: event mark(n: i32) = call mark(n)
// rv: property in_order { across processes  match (mark(1); mark(2); mark(3))* }
// expect: none
// counts: mark=30
#include "case.h"
PROBED void mark(int n) { __asm__ volatile("nop; nop; nop; nop; nop; nop"); }
int main(int argc, char **argv) {
    if (argc > 1) return mark(2), 0;
    for (int round = 0; round < 10; round++) {
        mark(1);
        if (vfork() == 0) execl(argv[0], argv[0], "child", NULL);
        wait(NULL);
        mark(3);
    }
}
