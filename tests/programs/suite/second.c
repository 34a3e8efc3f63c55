// As first.c, with the library at other addresses, and other locks of the same names.
#include <pthread.h>
#include <string.h>

void obey(char **words), nest(pthread_mutex_t *, pthread_mutex_t *), side_by_side(void *(void *), void *(void *));

char padding[512] = {1};
int pad(int at) { return padding[at] * padding[at + 1]; }

static pthread_mutex_t left, right;
static void *forwards(void *unused) { return nest(&left, &right), unused; }
static void *backwards(void *unused) { return nest(&right, &left), unused; }

int main(int count, char **words) {
    if (count > 1 && !strcmp(words[1], "own")) side_by_side(forwards, backwards);
    obey(words + 1);
}
