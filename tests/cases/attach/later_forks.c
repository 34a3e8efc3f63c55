// attach: 2
// expect: lock_order
// frames: forward backward
#include "attach/inversion.h"
static void in_child(void) { int status; if (!fork()) invert(), _exit(0); if (wait(&status) < 0 || status) abort(); }
int main(void) { KEEP_DOING(in_child); }
