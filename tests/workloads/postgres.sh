# shellcheck shell=bash
# Serves pgbench's transactions to four clients, from so few buffers that they are used again and again.
# locks: LWLock=100000
folders=(/usr/lib/postgresql/*/bin)
export PATH=${folders[-1]}:$PATH PGDATABASE=postgres PGUSER=tester
# The server refuses to run as root.
as_owner=()
((EUID != 0)) || as_owner=(setpriv --reuid=nobody --regid=nogroup --clear-groups --)
home=$(mktemp -d)
export PGHOST=$home PGDATA=$home/data
((EUID != 0)) || chown nobody "$home"
trap '[[ ! -f $PGDATA/postmaster.pid ]] || kill -QUIT "$(head -1 "$PGDATA/postmaster.pid")"; wait; rm -rf "$home"' EXIT

"${as_owner[@]}" env -C "$home" initdb --no-sync --auth=trust --no-locale --username="$PGUSER" >/dev/null
"$@" "${as_owner[@]}" env -C "$home" postgres -k "$home" -c listen_addresses= -c fsync=off -c shared_buffers=2MB \
    -c log_min_messages=panic &
server=$!
until pg_isready --quiet; do
    kill -0 "$server"
    sleep 0.02
done
pgbench --initialize --quiet 2>/dev/null
pgbench --no-vacuum --client=4 --transactions=$((SCALE * 100)) | grep 'actually processed'
psql --no-psqlrc --quiet --command=checkpoint
kill -INT "$(head -1 "$PGDATA/postmaster.pid")"
wait "$server"
