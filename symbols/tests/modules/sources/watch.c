// Preloaded, this stops a program at each address in `probes.h` and prints what the expressions there give.
#define _GNU_SOURCE
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

typedef unsigned long word;
enum { BREAKPOINT = 0xcc, SINGLE_STEP = 0x100 };

static word bias;
static mcontext_t *stopped;

static word load(word address, int bytes) {
    word value = 0;
    memcpy(&value, (void *)address, bytes);
    return value;
}

static word reg(int number) {
    static const int general[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                  REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    return number < 16 ? (word)stopped->gregs[general[number]] : load((word)&stopped->fpregs->_xmm[number - 17], 8);
}

static double as_double(word bits) { return (union { word bits; double value; }){bits}.value; }

// Defines `addresses`, which ends in 0, and `report(address)`.
#include "probes.h"

static unsigned char replaced[sizeof addresses / sizeof *addresses], *stepped_over;

static void on_trap(int signal, siginfo_t *info, void *context) {
    stopped = &((ucontext_t *)context)->uc_mcontext;
    stopped->gregs[REG_EFL] ^= SINGLE_STEP;
    if (info->si_code == TRAP_TRACE) {
        *stepped_over = BREAKPOINT;
        return;
    }
    stepped_over = (unsigned char *)--stopped->gregs[REG_RIP];
    report((word)stepped_over - bias);
    for (int i = 0; addresses[i]; i++)
        if (addresses[i] + bias == (word)stepped_over) *stepped_over = replaced[i];
}

__attribute__((constructor)) static void plant(void) {
    bias = _r_debug.r_map->l_addr;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    for (int i = 0; addresses[i]; i++) replaced[i] = load(addresses[i] + bias, 1);
    for (int i = 0; addresses[i]; i++) {
        mprotect((void *)((addresses[i] + bias) & -4096), 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
        *(unsigned char *)(addresses[i] + bias) = BREAKPOINT;
    }
}
