// What the linker drops of this keeps its DWARF, at addresses from 0 on that reach over the code that stays.
#define MANY(it) it it it it it it it it it it it it it it it it

volatile int sink;

static inline __attribute__((always_inline)) void pad(void) {
    __asm__ volatile(".skip 60, 0x90");
    sink = 1;
}

void unused(void) { MANY(MANY(pad();)) }

#define NAMED(number) void unused##number(void) { pad(); sink = number; }
#define NUMBERED(number) NAMED(number)
#define UNUSED() NUMBERED(__COUNTER__)
#define SOME() UNUSED() UNUSED() UNUSED() UNUSED() UNUSED() UNUSED() UNUSED() UNUSED()
SOME() SOME() SOME() SOME() SOME() SOME() SOME() SOME() SOME() SOME()
