use super::*;

#[test]
fn rows_as_people_save_them() {
    for trace in [
        "tick\nopen,a b,3\nother,1\nsample,1.5,2.5\n",
        "tick\r\nopen,a b,3\r\nother,1\r\nsample,1.5,2.5",
        "\u{feff}tick\ropen,a b,3\rother,1\rsample,1.5,2.5\r",
        "tick\nopen;a b;3\nother;1\nsample;1,5;2,5\n",
        "tick\t\t\nopen\ta b\t3\nother\t1\t\nsample\t1,5\t2,5\n",
        "sep=;\ntick;;\n;;\nopen;a b;3\nother;1;\nsample;1,5;2,5\n;;\n",
        "sep=:\ntick\nopen:a b:3\nother:1\nsample:1.5:2.5\n",
        "\"tick\"\n\"open\";\"a b\";\"3\"\n\"other\";\"1\"\n\"sample\";\"1,5\";\"2,5\"\n",
        " tick \nopen, \"a b\" ,\t3\n\n  \nother\t, 1\nsample\t, 1.5 , 2.5 \n",
        "\nTrace of run 7, Monday\n# by \"make check\n,,\ntick,,,\nopen,a b,3,\nother,1,,\nsample,1.5,\"2,5\",\n",
        "event,file,fd,value,weight\ntick\nopen,a b,3\nother\nsample,,,1.5,2.5\n",
        "Exported,today\n\n;Weight;EVENT;FD;File;Value;Remark\n1;;tick\n2;;open;3;a b;;x\n3;;other\n4;2,5;sample;;;1,5\n",
    ] {
        assert_eq!(records(trace), ["tick()", r#"open("a b", 3)"#, "?()", "sample(1.5, 2.5)"], "{trace}");
    }
}

#[test]
fn records_know_their_lines() {
    let reading = read("A title\r\n\r\nopen,\"two\r\nlines, \"\"quoted\"\"\",3\r\n\rclose,3\nopen,5\" disk,4\n");
    assert_eq!(reading.records, [r#"open("two\nlines, \"quoted\"", 3)"#, "close(3)", r#"open("5\" disk", 4)"#]);
    assert_eq!(reading.lines, [3, 6, 7]);
    assert_eq!(read("A title\r\n\ntick\r\rtick\r").lines, [3, 5]);
}

#[test]
fn a_quoted_comma_does_not_hide_the_separator() {
    assert_eq!(records("open;\"a,\";3\n"), [r#"open("a,", 3)"#]);
}

#[test]
fn an_empty_field_is_null_unless_it_is_a_string() {
    assert_eq!(
        records("open,,\nsample,,\nopen,\" \",1\n"),
        [r#"open("", null)"#, "sample(null, null)", r#"open(" ", 1)"#]
    );
}

#[test]
fn a_header_gives_times_threads_and_processes() {
    let trace = "time,event,tid,pid,fd\n0.5,close,7,1,3\n1e1,other,,,x\n,spawned,8,2,9\n2,spawned,,init,\n";
    let expected = ["close(3)@0.5 tid=7 pid=1", "?()@10", "spawned(2) tid=8 pid=2", r#"spawned("init")@2"#];
    assert_eq!(records(trace), expected);
    assert_eq!(records("event;time\ntick;1,250\n"), ["tick()@1.25"]);
}

#[test]
fn joined_files_each_have_their_header() {
    let trace = "event,fd,file\nopen,3,a\n\u{feff}event,file,fd\nopen,b,4\n";
    assert_eq!(records(trace), [r#"open("a", 3)"#, r#"open("b", 4)"#]);
}

#[test]
fn a_first_record_is_neither_a_title_nor_a_header() {
    assert_eq!(records("open,event,3\n"), [r#"open("event", 3)"#]);
    assert_eq!(records("open,a|event|b,3\n"), [r#"open("a|event|b", 3)"#]);
    assert_eq!(records("boot\nlog.flush,1\ntick\n"), ["?()", "?()", "tick()"]);
    assert_eq!(records("other\n".repeat(2000) + "close;3\n").len(), 2001);
}

#[test]
fn a_bad_row_is_named() {
    for (trace, error) in [
        ("tick\n\nclose\n", "3: `close` takes 1 value, but has 0"),
        ("close,3,0.5,,\n", "1: `close` takes 1 value, but has 2"),
        ("close,three\n", "1: `fd` of `close` is `three`, which is not of type `i32`"),
        ("close,0x80000000\n", "1: `fd` of `close` is `0x80000000`, which is outside the range of `i32`"),
        ("sample\t1\t1,234\n", "1: `weight` of `sample` is `1,234`, which could have a decimal comma"),
        ("tick\n,3\n", "2: the record names no event"),
        ("tick\nopen,\"a,3\ntick\n", "2: a quoted field is not closed"),
        ("open,\"a\"b,3\n", "1: a quoted field goes on after"),
        ("event,descriptor\ntick\nclose,3\n", "3: the header has no column for `fd` of `close`"),
        ("event,fd,fd\nclose,3,4\n", "2: the header has several columns for `fd`"),
        ("A title\nevent,Time,TIME\n", "2: the header has several columns for `time`"),
        ("event,time\ntick,1,5\n", "2: the row has 3 fields, but the header has 2"),
        ("event,fd,time\ntick,1.5\n", "2: the row ends before the column `time`"),
        ("event,time\ntick,12:30\n", "2: `time` is `12:30`, which is not a time"),
        ("event,tid\ntick,main\n", "2: `tid` is `main`, which is not a whole number"),
    ] {
        assert_refused(trace, error);
    }
}

#[test]
fn names_that_look_declared_are_noted() {
    let meant = |name: &str| {
        let near_misses = read(format!("{name}\ntick\n")).census.near_misses;
        near_misses.into_keys().next().map(|id| SPEC.events[id.0].name.as_str())
    };
    for name in ["Close", "CLOSE", "clo se", "clsoe", "closed", "close 3", "close(3)", "close\u{a0}"] {
        assert_eq!(meant(name), Some("close"), "{name}");
    }
    for name in ["reopen", "unclose", "close2", "read", "open.file"] {
        assert_eq!(meant(name), None, "{name}");
    }
}

#[test]
fn many_undeclared_names_hide_no_near_miss() {
    let trace: String = (0..10_000).map(|number| format!("other{number}\n")).chain(["Tick\ntick\n".into()]).collect();
    let census = read_in_pieces(trace.as_bytes(), usize::MAX).census;
    assert_eq!((census.records, census.undeclared), (10_002, 10_001));
    assert_eq!(census.near_misses.into_values().collect::<Vec<_>>(), [("Tick".into(), 10_001)]);
}
