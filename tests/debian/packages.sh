#!/usr/bin/env bash
# Unpacks each file that `cargo xtask dist` has made, and has an ordinary user find an inversion with it, outside the checkout.
set -euo pipefail
(($# == 2)) || { echo "usage: $0 TARBALL DEB" >&2; exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod a+rx "$work"
mkdir "$work/tarball"
tar --extract --file "$1" --strip-components=1 --directory "$work/tarball"
dpkg-deb --extract "$2" "$work/package"
dpkg-deb --field "$2" Depends | grep '^libc6 (>= ' >/dev/null
cd "$work"
diff --recursive tarball package/usr

cp tarball/share/doc/rvtrace/examples/bank.c .
cc -O2 -g -pthread bank.c -o bank
chmod a+rX bank bank.c
as_user=()
((EUID != 0)) || as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups --)
for prefix in tarball package/usr; do
    status=0
    "${as_user[@]}" env -i "$prefix/bin/rvtrace" --spec locks.rv -- ./bank >/dev/null 2>report || status=$?
    if ((status != 66)) || ! grep -q '| *pthread_mutex_lock(&ledger);' report; then
        cat report
        echo "$prefix/bin/rvtrace did not show the inversion, and ended with $status" >&2
        exit 1
    fi
done
zcat tarball/share/man/man1/rvtrace.1.gz | grep '^\.TH RVTRACE' >/dev/null
bash -n tarball/share/bash-completion/completions/rvtrace
echo "packages: both find the inversion"
