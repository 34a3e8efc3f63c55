// Watched variables of several sizes, in threads and a child, with filters and values.
// rv: event counted(value: i32) = set counter -> value if value != 2
// rv: event weighed(value: f64) = set weight -> value
// rv: event asked(value: i64) = get level -> raw let value = raw
// events: counted(1) counted(3) weighed(0.5) asked(-4) counted(4) asked(-4)
#include "case.h"
volatile int counter; volatile double weight; static volatile short level = -4;
void count(void) { counter++; }
int main(void) {
    CONCURRENTLY(count, count, count);
    weight = 0.5;
    if (level && fork() == 0) { count(); _exit(0); }
    wait(NULL);
    printf("%d\n", level);
}
