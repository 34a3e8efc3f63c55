# shellcheck shell=bash
# A symbol that reaches past the end of its module is passed over.
cat >app.c <<'END'
#include <pthread.h>
pthread_mutex_t lock;
void sound(void) { pthread_mutex_unlock(&lock); }
void vast(void) {}
int main(void) { sound(); vast(); }
__asm__(".size vast, -2\n .globl far\n .type far, @function\n .set far, sound - 0x100000");
END
cc -S app.c && sed -i '/\.size\tvast, \.-vast/d' app.s && cc app.s -o app
exits 0 rvtrace list ./app app:
prints app:sound
never_prints 'app:(far|vast)'
echo 'import locks  event called() = call "app:*"(..)' >all.rv
exits 66 rvtrace --spec all.rv -- ./app
says 'in sound'
