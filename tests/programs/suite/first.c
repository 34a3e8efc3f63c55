// A test of the library. With `own`, it has the library take its own two locks in both orders.
#include <pthread.h>
#include <string.h>

void obey(char **words), nest(pthread_mutex_t *, pthread_mutex_t *), side_by_side(void *(void *), void *(void *));

static pthread_mutex_t left, right;
static void *forwards(void *unused) { return nest(&left, &right), unused; }
static void *backwards(void *unused) { return nest(&right, &left), unused; }

int main(int count, char **words) {
    if (count > 1 && !strcmp(words[1], "own")) side_by_side(forwards, backwards);
    obey(words + 1);
}
