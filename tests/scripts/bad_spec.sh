# shellcheck shell=bash
exits 125 rvtrace --spec lock.rv -- touch ran
says 'lock\.rv' 'no such file' 'did you mean .locks.'

printf 'import locks\nlock spin(l) { aquire = call take(l) }\n' >broken.rv
exits 125 rvtrace --spec broken.rv -- touch ran
says '^error: there is no lock role' 'broken\.rv:2:16' 'did you mean .acquire.'
[[ ! -e ran ]]
