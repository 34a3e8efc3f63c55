// The report shows both closes, and the neighbouring number does not hide them.
// spec: files
// expect: double_close
// frames: done_writing tidy
#include "case.h"
PROBED void done_writing(int fd) { close(fd); KEEP_FRAME(); }
PROBED void tidy(int *ends) { close(ends[0]); close(ends[1]); KEEP_FRAME(); }
int main(void) { int ends[2]; for (int i = 0; i < 3; i++) { pipe(ends); done_writing(ends[1]); tidy(ends); } }
