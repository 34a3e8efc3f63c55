// The first thread ends, then the next, and the last loads a library.
// plugin: libplugin.so
// rv: event marked(n: i32) = call mark(n)
// rv: event stepped(n: i32) = call libplugin:plugin_step(n)
// events: marked(0) marked(1) marked(2) stepped(3)
#include "case.h"
#ifdef PLUGIN
PROBED void plugin_step(int n) { printf("%d\n", n); KEEP_FRAME(); }
#else
#include <dlfcn.h>
PROBED void mark(int n) { printf("%d\n", n); KEEP_FRAME(); }
static pthread_t earlier;
static void *relay(void *turn) {
    if (turn) pthread_join(earlier, NULL);
    mark((long)turn);
    earlier = pthread_self();
    pthread_t next;
    if ((long)turn < 2) pthread_create(&next, NULL, relay, turn + 1);
    else ((void (*)(int))dlsym(dlopen("./libplugin.so", RTLD_NOW), "plugin_step"))(3);
    pthread_exit(NULL);
}
int main(void) { relay(NULL); }
#endif
