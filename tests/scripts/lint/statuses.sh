# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
echo 'event a() event b() property p { never a(); b() }' >clean.rv
echo 'event a() event b() property p { never a() }' >idle.rv
echo 'property p { never c() }' >broken.rv
echo 'event a() event b() property p { never a(); any{30}; b() } property q { never b(); any{30}; a() }' >huge.rv

exits 0 rvtrace lint --strict clean.rv locks
[[ ! -s out && ! -s err ]]
exits 0 rvtrace lint --spec idle.rv
says 'warning: no property uses the event `b`' 'idle.rv:1:17'
exits 66 rvtrace lint --strict clean.rv idle.rv
exits 125 rvtrace lint --strict broken.rv idle.rv huge.rv missing.rv
says 'no event or `def` `c`' 'uses the event `b`' '`p` cannot be checked' '`q` cannot be checked' 'missing.rv'
exits 125 rvtrace lint

# Specs are loaded together, and files apart.
echo 'import "idle.rv" property q { never b() }' >more.rv
exits 0 rvtrace lint --strict --spec idle.rv --spec more.rv
exits 66 rvtrace lint --strict idle.rv more.rv

printf 'event a() property p { never a() } event b() // \e]0;x\a' >hostile.rv
CLICOLOR_FORCE=1 exits 0 rvtrace lint hostile.rv
says 'no property uses'
never_says $'\e\\]|\a'
