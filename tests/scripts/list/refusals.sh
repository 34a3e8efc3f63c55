# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
echo 'int deposit(int n) { return n; } int main(void) { return deposit(0); }' >app.c
cc -g app.c -o app
exits 125 rvtrace list ./app depsit
says '`depsit` matches no function or variable' 'did you mean `deposit` in app'
exits 125 rvtrace list ./app 'libssl:*'
says 'a prefix the start of one of `app`, `libc.so.6`'
exits 125 rvtrace list ./app syscall:opnat
says 'matches no system call' 'did you mean `openat`'
cc -s app.c -o stripped
exits 125 rvtrace list ./stripped deposit
says 'is stripped'

exits 125 rvtrace list ./missing
says '`./missing`: there is no such program or library'
exits 125 rvtrace list app
says 'write `./app`'
printf '#!/bin/sh\ntouch ran\n' >script
chmod +x script
mkfifo pipe
for file in ./script ./pipe ./; do
    exits 125 rvtrace list "$file"
    says 'it is not an ELF file' 'for a script, its interpreter'
done
head -c 100 app >short
exits 125 rvtrace list ./short
says 'it is damaged'
cc -c app.c
exits 125 rvtrace list ./app.o
says 'it has nothing to load'

# A program's own loader is not run, and its names stay text.
cc app.c -Wl,--dynamic-linker,"$PWD/script" -o odd
objcopy --redefine-sym deposit=$'de\e[2J\xc2\x9bposit' odd
for format in text json; do
    exits 0 rvtrace list ./odd 'de*posit' --format $format
    prints 'de\\u.*1b.*\[2J\\u.*9b.*posit'
done
[[ ! -e ran ]]
