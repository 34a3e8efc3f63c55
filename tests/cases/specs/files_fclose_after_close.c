// The flush that fails inside `fclose` is no second error.
// spec: files
// expect: double_close
#include "case.h"
int main(void) { FILE *file = fopen("notes", "w"); fputs("text", file); close(fileno(file)); fclose(file); }
