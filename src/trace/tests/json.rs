use super::*;

#[test]
fn arguments_come_in_order_by_name_or_at_the_top() {
    for trace in [
        r#"{"event":"open","args":["a\n",3]}"#,
        r#" { "args" : { "fd" : "0x3", "more" : [{}], "f\u0069le" : "\u0061\n" }, "event" : "\u006fpen" } "#,
        r#"{"type":"io","fd":3.0,"event":"open","file":"a\n","args":null,"time":null}"#,
        "\u{feff}Run 7\r\n\r\n{\"event\":\"open\",\"args\":[\"a\\n\",3]}\r\n\r\n",
    ] {
        assert_eq!(records(trace), [r#"open("a\n", 3)"#], "{trace}");
    }
}

#[test]
fn only_a_declared_type_changes_a_value() {
    let trace = r#"{"event":"sample","args":["12","2.5"]}
        {"event":"sample","args":[18446744073709551615,1]}
        {"event":"sample","args":[1e2,null]}
        {"event":"sample","args":[true,-0.5]}
        {"event":"open","args":[12,null]}
        {"event":"open","args":[null,-1]}"#;
    let expected = [
        r#"sample("12", 2.5)"#,
        "sample(18446744073709551615, 1)",
        "sample(100, null)",
        "sample(true, -0.5)",
        r#"open("12", null)"#,
        "open(null, -1)",
    ];
    assert_eq!(records(trace), expected);
}

#[test]
fn the_other_lines_of_a_report_are_no_records() {
    let reading = read(
        r#"{"type":"caveat","message":"m"}
        {"type":"event","event":"close","args":{"fd":3},"tid":41,"pid":40,"time":1700000000.000000001}
        {"type":"violation","event_index":1,"witness":[{"event":"close"}],"pid":null}
        {"event":"other","args":[[1]],"time":"1e-3"}
        {"type":"summary","events":2,"lost":7}"#,
    );
    assert_eq!(reading.records, ["close(3)@1700000000.000000001 tid=41 pid=40", "?()@0.001"]);
    assert_eq!((reading.lines, reading.census.lost, reading.error), (vec![2, 4], 7, None));
}

#[test]
fn a_bad_line_is_named() {
    for (line, error) in [
        (r#"{"event":"close","args":[3"#, "the line is not a JSON object: EOF while parsing a list, at column 27"),
        (r#"{"event":"tick"}{"event":"tick"}"#, "the line is not a JSON object: trailing characters, at column 17"),
        (r#"{"event":"close","args":3}"#, "`args` is `3`, which is not an array or an object"),
        (r#"{"event":"close","args":[3],"args":[4]}"#, "the key `args` is there twice"),
        ("close,3", "the line is not a JSON object"),
        (r#"{"name":"tick"}"#, "the record names no event"),
        (r#"{"type":"event"}"#, "the record names no event"),
        (r#"{"event":""}"#, "the record names no event"),
        (r#"{"event":7}"#, "`event` is `7`, which is not a string"),
        (r#"{"event":"close","args":[3,4]}"#, "`close` takes 1 value, but has 2"),
        (r#"{"event":"close","args":{},"fd":3}"#, "`fd` of `close` is missing"),
        (r#"{"event":"close","fd":3,"fd":4}"#, "the key `fd` is there twice"),
        (r#"{"event":"close","fd":true}"#, "`fd` of `close` is `true`, which is not of type `i32`"),
        (r#"{"event":"open","args":[["a"],3]}"#, r#"`file` of `open` is `["a"]`, which is not a single value"#),
        (r#"{"event":"open","args":["\ud800",3]}"#, "the line is not a JSON object"),
        (r#"{"event":"sample","args":[18446744073709551616,1]}"#, "`value` of `sample` is `18446744073709551616`"),
        (r#"{"event":"tick","time":1700000000000}"#, "`time` is `1700000000000`, which is not a time"),
    ] {
        assert_refused(format!("{{\"event\":\"tick\"}}\n\n{line}\n"), &format!("3: {error}"));
    }
    for trace in ["[\n{\"event\":\"tick\"}\n]\n", r#"[{"event":"tick"}]"#, "{\n  \"event\": \"tick\"\n}\n"] {
        assert_refused(trace, "1: the trace is a JSON array");
    }
}
