# shellcheck shell=bash
# The bundled specs find their errors in a process that was joined late, and blame nothing on its past.

# late STATUS SPEC RECORD...: checks records such as `name:1,2` that follow an unknown past.
late() {
    echo '{"type":"blind_spot","kind":"unknown_past","pid":7}' >trace.jsonl
    for record in "${@:3}"; do
        echo "{\"event\":\"$2_${record%:*}\",\"args\":[${record#*:}],\"pid\":7}"
    done >>trace.jsonl
    exits "$1" rvtrace check --spec "$2" --strict trace.jsonl
}

late 0 files close_refused:3,1 use_refused:4 closing:5 closed:5
late 66 files closed:3 close_refused:3,1 closed:4 use_refused:4 opened:5
prints 'descriptor 3 is closed twice' 'descriptor 4 is used after' 'descriptor 5 is never closed'

late 0 heap freed:16 delete:32 delete_array:48
late 66 heap freed:16 freed:16 allocated:32 new:32 freed:32
prints '0x10 is freed twice' '0x20 comes from new, but is given to free'

late 0 sqlite stepped:16 column_read:16 finalized:16 connection_used:32
late 66 sqlite finalized:16 stepped:16 closing:32 closed:32 connection_used:32 prepared:48
prints '0x10 is stepped after' '0x20 is used after it was closed' '0x30 is never finalized'

late 0 curl used:16 cleaning_up:16 cleaned_up:16
late 66 curl created:16 cleaning_up:16 cleaned_up:16 used:16
prints '0x10 is used after its cleanup'

late 0 openssl used:16 freed:16
late 66 openssl created:16,32 freed:16 used:16
prints '0x10 is used after SSL_free'
