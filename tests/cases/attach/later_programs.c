// attach: 2
// expect: lock_order
// frames: forward backward
#include "attach/inversion.h"
static void in_program(void) { if (system("./app once")) abort(); }
int main(int count, char **words) { if (count > 1) return invert(), 0; KEEP_DOING(in_program); }
