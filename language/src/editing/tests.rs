use super::outline::File;
use super::*;

const BUNDLED: &[(&str, &str)] =
    &[("doors", "// Doors.\n\n// A door opens.\nevent opens(door: str)\ndef twice(R) = R; R")];
const DECLARATIONS: &str = "import doors\nconst MOST = 3\nevent wrote(fd, size: u64)\nlock spin(l) { }\n";

fn outline(name: &str, text: &str) -> Outline {
    Outline::of(Path::new(name), BUNDLED, &Buffers::from([(name.into(), text.into())]))
}

/// `text` has a `¦` at the cursor, and `expected` a `-` before each word that must not be offered.
fn offers(name: &str, text: &str, expected: &str) {
    let offset = text.find('¦').unwrap();
    let (_, offered) = outline(name, &text.replace('¦', "")).suggestions(offset);
    let offered = Vec::from_iter(offered.iter().map(|it| it.text.as_str()));
    assert!(!expected.is_empty() || offered.is_empty(), "{text}: {offered:?}");
    for word in expected.split_whitespace() {
        let (is_wanted, word) = word.strip_prefix('-').map_or((true, word), |word| (false, word));
        assert_eq!(offered.contains(&word), is_wanted, "{word} in {text}: {offered:?}");
    }
}

#[test]
fn it_offers_what_fits_a_text_that_is_cut_off() {
    for (text, expected) in [
        ("prop¦", "property event -state -wrote"),
        ("import ¦", "doors -event"),
        ("event ¦", ""),
        ("// a comm¦", ""),
        ("event a(x: ¦", "u64 str -call"),
        ("event a(fd) = ¦", "call return lock -if"),
        ("event a(fd) = call ¦", "syscall libc -wrote"),
        ("event a(fd) = call syscall:wr¦", "write openat -u64"),
        ("event a(fd) = call libc:¦", ""),
        ("event a(fd) = call f(¦", "fd -tid"),
        ("event a(fd) = call f(fd) ¦", "if except from event -and"),
        ("event a(fd) = return f(fd) -> r: ¦", "i32"),
        ("event a(fd) = return f(fd) -> r if ¦", "fd r errno cflow MOST not -always -wrote"),
        ("event a(fd) = call f(p) let fd: i32 = ¦", "p tid -call"),
        ("event a(fd) = call f(fd) if fd > 0 | ¦", "call -fd"),
        ("event a() = call f() if cflow(syscall:¦", "write -u64"),
        ("event a() = call f() if holding(¦", "spin"),
        ("event a() = lock:¦", "held waited"),
        ("lock b(l) {\n ¦", "acquire layout -arrive"),
        ("lock b(l) {\n acquire = call f(l)\n ¦", "release if"),
        ("lock b(l) { wraps ¦", "spin"),
        ("def d = opens(_)*\n¦", "property"),
        ("event report()\nproperty p { assert report() ¦", "implies"),
        ("def d(x) = ¦", "x wrote opens always any"),
        ("interval i() = wrote(..) unless ¦", "after -before"),
        ("property p { ¦", "for assert state -event -wrote"),
        ("property p { for ¦", "each some -assert"),
        ("property p { for each fd\n ¦", "assert -each"),
        ("property p { severity ¦", "error note -assert"),
        ("property p { report \"a ¦", ""),
        ("property p { assert always (¦", "wrote opens twice eventually shutdown -state -until"),
        ("property p { assert opens(d) ¦", "until implies and report -wrote"),
        ("property p { for each door never opens(¦", "door MOST"),
        ("property p { never opens(d); ¦", "wrote any -always"),
        ("property p { match opens(d)*\n ¦", "report -wrote"),
        ("property p { let n = ¦", "sum count"),
        ("property p { on violation dump core, ¦", "stop run"),
        ("property p { on violation signal ¦", "SIGABRT"),
        ("property p { enforce return -1, errno = ¦", "EBADF"),
        ("property p { state a { ¦", "wrote -assert"),
        ("property p { state a { opens(d) ¦", "if do -wrote -assert"),
        ("property p { state a { opens(d) if ¦", "d MOST -wrote"),
        ("property p { state a { opens(d) do emit ¦", "wrote"),
        ("property q { state c {} }\nproperty p { state a { opens(d) -> ¦ } state b { } }", "a b ok error -c"),
        ("property p { state a { opens(d) if d > 1 -> error \"no\"\n ¦", "wrote -and"),
        ("property p { fact held(x) rule opens(d) do add ¦", "held -wrote"),
        ("property p { assert ((( \nevent later(x)\nproperty q { never ¦", "later"),
    ] {
        offers("/a.rv", &format!("{DECLARATIONS}{text}"), expected);
    }
    offers("/a.rv", &format!("import doors\n{}\nproperty p {{ never ¦", "event a\n".repeat(50)), "opens");
}

#[test]
fn it_knows_the_words_of_dejavu() {
    for (text, expected) in [
        ("¦", "prop pred -property"),
        ("pred m(f) = open(f)\nprop p : Forall f . close(f) -> ¦", "open close m f P -always"),
        ("events a, b(x)\nprop p : ¦", "a b -x"),
        ("prop p : a ¦", "S where prop"),
        ("prop p : /* ¦ */ a", ""),
    ] {
        offers("/a.qtl", text, expected);
    }
}

#[test]
fn a_word_means_what_it_does_at_its_place() {
    let text = "import doors\nevent count(x) = call opens(x)\nproperty p { never opens(_); count(1) }";
    let outline = outline("/a.rv", text);
    let shown = |at: &str| match outline.word_at(text.find(at).unwrap())?.1.meaning? {
        Meaning::Prose(prose) => Some(prose),
        Meaning::Declared { name, lines } => Some(name.text()[lines].into()),
    };
    assert_eq!(shown("opens(_)").unwrap(), "// A door opens.\nevent opens(door: str)");
    assert_eq!(shown("count(1)").unwrap(), "event count(x) = call opens(x)");
    assert!(shown("never").unwrap().starts_with("`never R`") && shown("property").is_some());
    assert_eq!((shown("opens(x)"), shown("doors")), (None, Some("Doors.".into())));
}

/// So the places of the vocabulary agree with the parser, on all that the manual shows.
#[test]
fn each_keyword_and_event_of_the_manual_is_offered_where_it_stands() {
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap();
    let pages = Vec::from_iter(pages.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()));
    let specs = pages.iter().flat_map(|page| page.split("```rv\n").skip(1)).filter_map(|it| it.split("```").next());
    let (mut tried, mut missed) = (0, Vec::new());
    for text in specs {
        let outline = outline("/a.rv", text);
        let is_event = |name| {
            outline.declarations.iter().any(|it| it.sort == Sort::Event && text.get(it.name.range()) == Some(name))
        };
        for pair in File::of(&outline.sources, outline.root.unwrap()).tokens.windows(3) {
            // A function, field, parameter or variable may have any name.
            let is_free = matches!(pair[0].text, "call" | "return" | ":" | "::" | "(" | "," | "let" | "var" | "import");
            let is_imported = pair[2].text == "(" && text.contains("import scopes");
            if !is_free
                && !is_imported
                && (words().iter().any(|word| word.text == pair[1].text) || is_event(pair[1].text))
            {
                tried += 1;
                let line = || text[..pair[1].span.end].lines().last().unwrap().to_owned();
                missed.extend(outline.word_at(pair[1].span.start).is_none().then(line));
            }
        }
    }
    assert!(tried > 500 && missed.is_empty(), "{tried}: {missed:#?}");
}

#[test]
fn no_cut_of_a_spec_makes_it_panic() {
    let text = "import doors // é\nevent `a b`(x: u8) = call f(x) if x > 1\nproperty p { for each x state s { `a b`(x) -> { \"😀\" } } }";
    for (end, _) in text.char_indices() {
        for (name, cut) in [("/a.rv", &text[..end]), ("/a.rv", &text[end..]), ("/a.qtl", &text[..end])] {
            let outline = outline(name, cut);
            for (offset, _) in cut.char_indices().rev().take(4).chain([(cut.len(), ' ')]) {
                assert!(outline.suggestions(offset).0.end == offset);
                assert!(outline.word_at(offset).is_none_or(|(range, _)| range.start <= offset));
            }
        }
    }
}
