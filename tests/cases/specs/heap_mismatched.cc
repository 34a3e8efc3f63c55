// Each of six wrong pairs is one error.
// spec: heap
// build: c++ -O0 -g
// expect: mismatched_free mismatched_free mismatched_free mismatched_free mismatched_free mismatched_free
#include "case.h"
template <int size> struct Block { char bytes[size]; };
int main() {
    delete new Block<20>[2];
    delete[] new Block<100>;
    free(new Block<200>);
    free(new Block<150>[2]);
    delete static_cast<Block<400> *>(malloc(400));
    delete[] static_cast<Block<500> *>(malloc(500));
}
