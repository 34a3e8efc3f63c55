// Does nothing, and plants no inversion: all that a detector adds to it is start-up.
#include <stdio.h>

int main(void) {
    puts("done");
}
