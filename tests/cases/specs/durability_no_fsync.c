// A file replaces another with no fsync.
// spec: durability
// expect: none
// warnings: rename_before_fsync
// backends: auto inline ptrace
#include "case.h"
int main(void) { FILE *file = fopen("new", "w"); fputs("text", file); fclose(file); return rename("new", "settings"); }
