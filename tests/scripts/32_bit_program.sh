# shellcheck shell=bash
# This needs no 32-bit C library.
printf '.globl _start\n_start: mov $%d, %%eax; xor %%ebx, %%ebx; int $%d\n' 1 128 | as --32 -o small.o
ld -m elf_i386 small.o -o small
exits 125 rvtrace -- ./small
says 'small' '32-bit' 'help:'
