# shellcheck shell=bash disable=SC2016 # Messages quote names with backticks.
old=$TESTS/scripts/classes/version_1.graph
exits 66 rvtrace graph "$old"
prints 'in `gab.graph`, a thread of orders holds `a` and waits for `b`' 'in `ba.graph`' 'orders.c:9 in nest' '3 classes'
{ printf '\xef\xbb\xbf'; sed 's/$/\r/' "$old"; } >windows
iconv -t utf-16 "$old" >wide
cat "$old" "$old" >joined
exits 66 rvtrace graph windows wide joined
prints '1 error; merged 3 files, with 3 classes'

refused() {
    exits 125 rvtrace graph "$old" bad --save-graph merged
    says "$1"
    [[ ! -e merged ]]
}
refused 'cannot read the graph `bad`: No such file'
: >bad && refused '^error: bad:1: this is no lock graph'
cp /bin/true bad && refused 'bad:1: this is no lock graph'
head -n 3 "$old" >bad && refused 'bad:4: the graph is cut short'
head -c 50 "$old" >bad && refused 'bad:2: the record is damaged'
sed 's/"version":1/"version":2/' "$old" >bad && refused 'bad:1: the graph has format 2'
sed '2,4d' "$old" >bad && refused 'bad:[0-9]+: it refers to class 0, which no earlier line has'
rm bad && rvtrace --record bad -- true 2>err && refused 'this is a recording'

exits 125 rvtrace --save-graph missing/graph -- touch ran
says 'cannot write the graph `missing/graph`'
exits 125 rvtrace --save-graph report --record report -- touch ran
exits 125 rvtrace --save-graph windows -- cat windows
says 'would overwrite `windows`'
exits 125 rvtrace --spec files --save-graph graph -- touch ran
says 'no locks are watched'
[[ ! -e ran ]]
cp "$old" kept
exits 127 rvtrace --save-graph kept -- ./missing
cmp kept "$old"
[[ -z $(find . -name '.rvtrace*') ]]

# A ring of 1,000 classes, with a file for each edge.
awk 'BEGIN { for (i = 0; i < 1000; i++) { file = "ring" i
    print "{\"type\":\"lock_graph\",\"version\":1}\n{\"type\":\"site\",\"stack\":[]}" >file
    for (j = i; j < i + 2; j++) print "{\"type\":\"class\",\"name\":\"fork" j % 1000 "\"}" >file
    hold = ",\"site\":0,\"shared\":false}"
    print "{\"type\":\"nesting\",\"held\":[{\"class\":0" hold "],\"wanted\":{\"class\":1" hold "}" >file
    print "{\"type\":\"run\",\"program\":\"p\",\"nestings\":[0],\"cycles\":[],\"partial\":false}\n{\"type\":\"end\"}" >file
    close(file) } }'
exits 66 rvtrace graph ring*
prints 'and 992 more are taken in a cycle' '1000 classes and 1000 edges'
rm ring999
exits 0 rvtrace graph ring* --output order.rv
exits 0 rvtrace lint order.rv
exits 125 rvtrace graph ring* --format svg
says 'too large to lay out'
