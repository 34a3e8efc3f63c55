# shellcheck shell=bash
# Fills, indexes and joins a table.
"$@" sqlite3 :memory: "
    create table t(id integer primary key, name text, amount integer);
    insert into t select value, printf('%x', value * 7919 % 100003), value % 97 from generate_series(1, $SCALE * 60000);
    create index by_name on t(name);
    select count(*), sum(a.amount), max(b.name) from t a join t b on a.name = b.name and a.id >= b.id;"
