# shellcheck shell=bash
# A recording of the first version opens for ever. One that is damaged, or of a later version, is refused.
base64 -d "$TESTS/scripts/recording/version_1.base64" >run.rec
replay() {
    exits "$1" rvtrace check --spec "$TESTS/specs/handles.rv" --spec locks --format json "$2"
}

replay 66 run.rec
prints 'handle 3 is used while it is free' 'handle 4 is never given back' '"name":"a\\u001b\[2Jb"' '"amount":0\.5' \
    '"thread_name":"late"' '"thread_name":"backwards"' '"module":"handles",[^}]*"offset":"0x' '"count":7,' 'outlived' \
    '"errors":4,' '"lifecycle":"false","lock_order":"false"'

{ head -c 8 run.rec && printf '\xe8\x03\0\0' && tail -c +13 run.rec; } >newer.rec
replay 125 newer.rec
says 'it has format 1000, and this rvtrace reads up to format'

{ head -c -9 run.rec && printf 'xxxxxxxxx'; } >damaged.rec
replay 125 damaged.rec
says 'it is damaged in the frame at byte [0-9]+' 'head -c [0-9]+'
never_prints '"type":"summary"'

head -c 14 run.rec >empty.rec
replay 125 empty.rec
says 'ends before it says what it has'
