# shellcheck shell=bash
# `--spec auto` drops the bundled specs that do not apply, and a spec that is named is said not to.
echo data >data
exits 0 rvtrace --strict --spec auto --record run.rec -- cat data
says '^rvtrace: the bundled specs that apply are: .*files.*locks' '^rvtrace: no violations;'
never_says 'curl|sqlite|openssl'
mv err live
exits 0 rvtrace check --strict --spec auto run.rec
diff live out

exits 0 rvtrace --spec auto --spec curl --format json -- cat data
says '"inapplicable":\["curl_' '"curl_[a-z_]+":"unknown"' '"double_close":"true"'
never_says 'sqlite'

exits 0 rvtrace --spec curl -- cat data
says 'the program has no code for the events of .curl_' 'no verdict: nothing was watched'
