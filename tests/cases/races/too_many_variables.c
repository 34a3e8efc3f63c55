// The fifth variable gets a caveat, and the others are judged all the same.
// rv: import races
// rv: watch "v?"
// expect: data_race data_race data_race data_race
// caveats: debug register
#include "case.h"
volatile long v1, v2, v3, v4, v5;
void set(void) { v1 = v2 = v3 = v4 = v5 = 1; }
int main(void) { CONCURRENTLY(set, set); }
