# shellcheck shell=bash
# A rule of a .qtl file and a recursive def follow copies of a zlib stream, live and in a recording.
build programs/streams.c -lz

cat >events.rv <<'SPEC'
event begun(stream: ptr) = call deflateInit_(stream)
event copied(to: ptr, from: ptr) = call deflateCopy(to, from)
event ended(stream: ptr) = call deflateEnd(stream)
event used(stream: ptr) = call deflateBound(stream)
event unraised()
SPEC
cat >alive.qtl <<'SPEC'
prop by_rule : Forall s . used(s) -> alive(s)
  where alive(s) := begun(s) | (@alive(s) & !ended(s)) | Exists t . copied(s,t) & @alive(t)
SPEC
cat >both.rv <<'SPEC'
import "events.rv"
import "alive.qtl"
def alive(s) = begun(s) or (previous alive(s) and not ended(s)) or exists t . copied(s, t) and previous alive(t)
property by_def { assert always forall s . used(s) implies alive(s) }
SPEC

exits 0 rvtrace --strict --spec events.rv --spec alive.qtl -- ./streams
for backend in inline ptrace; do
    exits 66 rvtrace --backend "$backend" --spec both.rv --record run.rec -- ./streams late
    says 'error\[by_rule\]' 'error\[by_def\]' 'with s = 0x' 'streams.c:11' '2 errors'
done
exits 66 rvtrace check --spec both.rv run.rec
prints 'error\[by_rule\]' 'error\[by_def\]' '2 errors'
exits 66 rvtrace --spec both.rv --events --format json --output run.jsonl -- ./streams late
exits 66 rvtrace check --spec both.rv run.jsonl
prints '2 errors'

exits 0 rvtrace explain --spec both.rv -- ./streams
prints deflateCopy
exits 125 rvtrace --spec alive.qtl -- ./streams
says 'needs the event .used., which no program can raise'
