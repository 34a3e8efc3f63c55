# shellcheck shell=bash
# A report whose counts are the largest that fit can be merged with others, and written in each format.
most=18446744073709551615
counts=$(printf ",\"%s\":$most" violations errors known suppressed events lost threads processes reports)
cat >report.json <<END
{"type":"violation","property":"p","severity":"error","message":"m","witness":[{"event":"e","time":1}]}
{"type":"summary","verdicts":{"p":"false"}$counts,"repeats":[{"property":"p","message":"m","site":null,"count":$most}]}
END
head -1 report.json >cut.json
for format in text json sarif junit html; do
    exits 66 rvtrace report --format "$format" report.json report.json cut.json
done
