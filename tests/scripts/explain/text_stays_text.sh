# shellcheck shell=bash
cat >spec.rv <<'SPEC'
event a(x)
property `<script>\u{ffff}` {
    state `"]; x -> y [\\N&lt;` { a("</text><a>&\"\\") -> ok }
}
SPEC
exits 0 rvtrace explain --spec spec.rv
grep -Fq '>&lt;script&gt;�<' out
grep -Fq '>"]; x -&gt; y [\N&amp;lt;<' out
grep -Fq '>a("&lt;/text&gt;&lt;a&gt;&amp;\"\\")<' out
exits 0 rvtrace explain --spec spec.rv --format dot
grep -Fq 'label="<script>�\n' out
grep -Fq 'label="\"]; x -> y [\\N&amp;lt;",' out
grep -Fq 'label="a(\"</text><a>&amp;\\\"\\\\\")"]' out

printf 'event a() property p { state s { a() // \e[2J\n if true -> s } }' >comment.rv
for format in svg dot; do
    exits 0 rvtrace explain --spec comment.rv --format $format
    prints 'u\{1b\}\[2J'
done
