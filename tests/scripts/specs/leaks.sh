# shellcheck shell=bash
# A leak is a note, which only `--strict` fails. Of each two handles, one is released.
cat >leaks.c <<'END'
#include "case.h"
#include "specs/client.h"
#include "specs/database.h"
#include "specs/transfer.h"
int main(void) {
    int ends[2];
    sqlite3 *db = open_database();
    pipe(ends), close(ends[0]);
    prepare(db), sqlite3_finalize(prepare(db));
    client(SSL_VERIFY_PEER), SSL_free(client(SSL_VERIFY_PEER));
    transfer(), curl_easy_cleanup(transfer());
}
END
cc -g -w -I"$TESTS/cases" leaks.c -o leaks -lsqlite3 -lssl -lcrypto -lcurl

for pair in files:descriptor_leak sqlite:sqlite_statement_leak openssl:openssl_connection_leak curl:curl_handle_leak; do
    exits 0 rvtrace --spec "${pair%:*}" --format json -- ./leaks
    [[ $(grep -c '"type":"violation"' err) == 1 ]]
    says "\"property\":\"${pair#*:}\"" '"severity":"note"' '"function":"main"'
done
exits 66 rvtrace --strict --spec files -- ./leaks
