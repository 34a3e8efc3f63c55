#include <stdio.h>

int exported(void) { return 1; }
static int hidden(void) { return 2; }
static void *choose(void) { return hidden; }
static int chosen(void) __attribute__((ifunc("choose")));

void *to_exported = exported, *to_hidden = hidden, *to_puts = puts, *to_nothing;

int main(void) { return chosen() + getchar(); }
