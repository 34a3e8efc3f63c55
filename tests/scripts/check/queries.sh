# shellcheck shell=bash
# Answers are by process and slice, need no end, and keep a trace's text as text.
cat >sizes.rv <<'END'
event sent(to, n)
property sizes { for each to  let most = max(n . sent(to, n) and n > 0), all = count(sent(to, _))  answer all, most }
property total { across processes  let bytes = sum(n . sent(_, n))  answer bytes }
END
printf 'event,pid,to,n\nsent,7,b,2\nsent,7,a\033[2J,0\nsent,8,b,5\nsent,7,b,1.5\n' >trace.csv
cat >expected <<'END'
answer[sizes]: all = 2, most = 2; with to = b, in process 7
answer[sizes]: all = 1, most = null; with to = "a\u{1b}[2J", in process 7
answer[sizes]: all = 1, most = 5; with to = b, in process 8
answer[total]: bytes = 8.5
END
exits 0 rvtrace check --spec sizes.rv --strict trace.csv
grep '^answer' out | diff expected -
exits 0 rvtrace check --spec sizes.rv --prefix trace.csv
grep '^answer' out | diff expected -

# A slice whose windows have emptied still has its answer.
echo 'event sent(to, n)  property lately { for each to  let bytes = sum[0, 1s](n . sent(to, n))  answer bytes }' >lately.rv
printf '%s\n' time,event,to,n 0,sent,a,6 5,sent,b,7 | exits 0 rvtrace check --spec lately.rv -
prints 'bytes = 0; with to = a' 'bytes = 7; with to = b'
