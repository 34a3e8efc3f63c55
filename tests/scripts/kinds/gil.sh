# shellcheck shell=bash
# A mutex that is taken under the GIL, and held by a thread that asks for the GIL, in python3 and in libpython.
read -ra backends <<<"${BACKENDS:?}"
build programs/extension.c -shared -fPIC
version=$(/usr/bin/python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')
echo 'int Py_BytesMain(int, char **); int main(int n, char **all) { return Py_BytesMain(n, all); }' |
    cc -xc - -o embedded "-l:libpython$version.so.1.0"

inverts() {
    exits 66 rvtrace --backend "$1" -- "$2" -S "$TESTS/programs/extension.py" keeps
    says 'error\[lock_order\]: (the GIL and .cache.|.cache. and the GIL)' 'in look_up' 'in notify' 'rvtrace: 1 error;'
}

for backend in "${backends[@]}"; do
    inverts "$backend" /usr/bin/python3
done
inverts "${backends[0]}" ./embedded
exits 0 rvtrace --backend "${backends[0]}" --strict -- /usr/bin/python3 -S "$TESTS/programs/extension.py" yields
says 'no violations'
