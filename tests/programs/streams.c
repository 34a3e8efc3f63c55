// Copies zlib streams, and compresses with a copy of a copy. With an argument, it also uses one that has ended.
#include <zlib.h>

int main(int argc, char **argv) {
    z_stream first = {0}, second, third;
    deflateInit(&first, Z_DEFAULT_COMPRESSION);
    deflateCopy(&second, &first);
    deflateCopy(&third, &second);
    deflateEnd(&second);
    deflateBound(&third, 100);
    if (argc > 1) deflateBound(&second, 100);
    deflateEnd(&third);
    deflateEnd(&first);
    return 0;
}
