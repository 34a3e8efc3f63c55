# shellcheck shell=bash source=/dev/null
source "$TESTS/scripts/specs/real_programs.bash"

passes sqlite sqlite_finalized sqlite3 data.db 'create virtual table t using fts5(x)' \
    "insert into t values ('a b'), ('b c')" "select * from t('b')" .dump '.backup copy.db' vacuum
passes sqlite sqlite_bound /usr/bin/python3 -c '
import sqlite3
db = sqlite3.connect("data.db")
db.execute("create table t(x)")
db.executemany("insert into t values (zeroblob(?))", [(n,) for n in range(1, 200)])
for row in range(1, 20):
    db.execute(f"select {row}").close()
    with db.blobopen("t", "x", row) as blob:
        print(blob.read())
print(db.execute("select length(x) from t").fetchall())
db.close()'
# shellcheck disable=SC2016
passes sqlite sqlite_column_read perl -MDBI -e '
my $db = DBI->connect("dbi:SQLite:data.db", "", "", { RaiseError => 1, AutoCommit => 0 });
$db->do("create table t(x)");
my $insert = $db->prepare("insert into t values (?)");
$insert->execute($_) for 1..200;
$db->commit;
print "@{$db->selectcol_arrayref(q(select x from t))}";
$db->disconnect'
