// A static program has no function that gives `errno` unless it asks for it.
// build: cc -O2 -g -static
// rv: event closed(error: i32) = return libc:close(..) let error = errno
// events: closed(9)
#include <unistd.h>
int main(void) { close(99); }
