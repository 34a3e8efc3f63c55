#include <stdbool.h>

#define KEEP __attribute__((noipa))

typedef struct opaque opaque;
typedef const unsigned short port;
enum colour { RED = -1, GREEN };
struct pair { long first; double second; };
struct large { long words[3]; };
struct __attribute__((packed)) tight { char tag; int value; };
struct packet {
    char tag;
    unsigned urgent : 1;
    int level : 11;
    union { port source; struct { char low, high; }; };
    enum colour colour;
    bool done;
    float weight;
    opaque *hidden;
    const void *any;
    long counts[4];
} packet;
__thread int per_thread;

KEEP int step(opaque *statement) { return 0; }
KEEP void nothing(void) {}
KEEP const char *const *lookup(int (*compare)(const void *, int), char (*rows)[3], ...) { return 0; }
KEEP struct large mixed(char a, double b, struct pair c, struct large d, short e, float f) { return d; }
KEEP struct pair spilled(int a, int b, int c, int d, int e, __int128 f, char g, long double h, long i) {
    return (struct pair){};
}
KEEP struct tight packed(struct tight a, int b) { return a; }

int main(void) { return step(0); }
