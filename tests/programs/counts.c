// Writes a global until its standard input ends, and then some more.
#include "case.h"
volatile long counter;
int main(void) {
    counter++;
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF);
    for (int i = 0; i < 1000; i++) counter++;
    printf("%ld\n", counter);
}
