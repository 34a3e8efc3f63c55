// With no names, the place where a lock is made is its class.
// expect: none
// latent: class
// build: cc -O2 -s
#include "../precision/inverted_across_instances.c"
