# shellcheck shell=bash
# Compiles copies of the example, two at a time.
cp "$(dirname "$0")/../../examples/bank.c" .
printf '.PHONY: all\nall: %s\n%%.o: bank.c\n\tcc -O2 -c $< -o $@\n' "$(seq -s ' ' -f '%g.o' $((SCALE * 2)))" >Makefile
rm -f ./*.o
MAKEFLAGS='' "$@" make -j2 --silent
cat ./*.o | cksum
