// A table in the code section has the bytes of a system call, and stays as it is.
// rv: event asked() = call syscall:getppid()
// events: asked()
#include "case.h"
extern const unsigned char table[32];
__asm__(".text\n.type table,@object\ntable: .fill 12,1,0x50\n.byte 0x0f,0x05\n.fill 18,1,0x58\n.size table,32\n");
int main(void) { getppid(); for (int i = 0; i < 32; i++) printf("%02x", table[i]); }
