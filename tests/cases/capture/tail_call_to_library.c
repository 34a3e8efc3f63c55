// Functions that leave by a jump into another module, or through a pointer, still return.
// rv: event parsed(text: str, result: i32) = return parse(text) -> result
// rv: event applied(n: i32, result: i32) = return apply(_, n) -> result
// events: parsed(12,12) parsed(7,7) applied(4,8) applied(5,25) parsed(3,3) applied(3,3) applied(6,12)
#include "case.h"
PROBED long parse(const char *text) { return strtol(text, NULL, 10); }
PROBED long twice(long n) { return 2 * n; }
PROBED long square(long n) { return n * n; }
PROBED long three(long n) { return parse("3"); }
PROBED long apply(long (*function)(long), long n) { return function(n); }
static void *in_thread(void *unused) { printf("%ld\n", apply(twice, 6)); return NULL; }
int main(void) {
    printf("%ld\n", parse("12"));
    printf("%ld\n", parse("7") + strtol("9", NULL, 10));
    long (*functions[])(long) = {twice, square, three}, operands[] = {4, 5, 3};
    for (volatile int i = 0; i < 3; i++) printf("%ld\n", apply(functions[i], operands[i]));
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
}
