// Breaks tests/specs/handles.rv and inverts two locks, with markup wherever it can put some.
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))
PROBED void take(int handle, const char *name) {}
PROBED void use(int handle, double amount) {}
PROBED void give(int handle) {}

pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
int turn[2];

PROBED void *nest(void *is_backwards) {
    if (is_backwards) {
        pthread_setname_np(pthread_self(), "<img src=t>\xe2\x80\xae");
        read(turn[0], &(char){0}, 1);
    }
    pthread_mutex_lock(is_backwards ? &second : &first); // </pre><script>ran = 1</script><img src=line>
    pthread_mutex_lock(is_backwards ? &first : &second); // CONTROLS &lt; <!--
    pthread_mutex_unlock(&first);
    pthread_mutex_unlock(&second);
    if (is_backwards) give(1);
    return 0;
}

int main(void) {
    pthread_t thread;
    pthread_setname_np(pthread_self(), "'><iframe>");
    pipe(turn);
    take(1, "</td><script>ran = 1</script><img src=string onerror='ran = 1'>\033[2J\xe2\x80\xae\xff");
    pthread_create(&thread, 0, nest, turn);
    nest(0);
    write(turn[1], "", 1);
    pthread_join(thread, 0);
    take(2, "<svg onload='ran = 1'><style>*{display:none}</style>");
    use(2, 1);
    take(1, "</td><script>ran = 1</script><img src=string onerror='ran = 1'>\033[2J\xe2\x80\xae\xff");
    take(1, "again");
}
