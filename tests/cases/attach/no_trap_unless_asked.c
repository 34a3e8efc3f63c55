// attach: 1
// backends: auto inline
// rv: event changed(n: i32) = set level -> n
// counts: changed=0
// caveats: with `--pid` use `--backend ptrace`
#include "attach/inversion.h"
volatile int level;
static void change(void) { level = 5; }
int main(void) { KEEP_DOING(change); }
