# shellcheck shell=bash
# The order of a graph takes memory in proportion to the graph, and is refused if no run could load it.

# graph CLASSES: prints one whose edges are the pairs of numbers that are read.
graph() {
    awk -v classes="$1" '
        function hold(class) { return "{\"class\":" class ",\"site\":0,\"shared\":false}" }
        BEGIN {
            print "{\"type\":\"lock_graph\",\"version\":1}\n{\"type\":\"site\",\"stack\":[]}"
            for (class = 0; class < classes; class++) print "{\"type\":\"class\",\"name\":\"c" class "\"}"
        }
        { print "{\"type\":\"nesting\",\"held\":[" hold($1) "],\"wanted\":" hold($2) "}" }
        END { print "{\"type\":\"end\"}" }'
}
ulimit -d 500000

seq 15000 | awk '{ print $1 - 1, $1 }' | graph 15001 >chain
exits 0 rvtrace graph --format spec chain
prints '^lock order c0 < c1 < c2 ' ' < c15000$'

{ seq 0 2999 | awk '{ print $1, ($1 + 1) % 3000; print 3000 + $1, 3000 + ($1 + 1) % 3000 }' && echo 0 3000; } |
    graph 6000 >two_cycles
exits 125 rvtrace graph --format spec two_cycles
says 'the order would be over the limit of 1 MiB'
