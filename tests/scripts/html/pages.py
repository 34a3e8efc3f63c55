"""Looks at the pages that in_chromium.sh has written."""

import re
from pathlib import Path

from browser import Browser

SHOWN = "[...document.querySelectorAll('.finding')].filter((it) => it.checkVisibility()).length"
HOSTILE = {
    "source.html": [
        "<img src=t>\\u{202e}", "'><iframe>", "<img src=file onerror='ran=1'>.c:19",
        "</pre><script>ran = 1</script><img src=line>", "\\u{1b}[2J\\u{202e}\\u{200f} &lt; <!--",
        "</td><script>ran = 1</script><img src=string onerror='ran = 1'>", "<svg onload='ran = 1'><style>",
        "<img src=argument>",
    ],
    "names.html": ["</text></svg><img src=lock>", "<script>ran=1</script>\\u{202e}", "<image href=function />"],
}


def text(browser: Browser, selector: str) -> str:
    return str(browser.value(f"[...document.querySelectorAll('{selector}')].map((it) => it.textContent).join('|')"))


def hostile(browser: Browser, page: str) -> None:
    # The text must be harmless by itself, and not only because the policy forbids what it would do.
    source = Path(page).read_text()
    lax, policies = re.subn('<meta http-equiv="Content-Security-Policy"[^>]*>', "", source)
    assert policies == 1 and not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069]", source)
    Path("lax.html").write_text(lax)
    browser.open("lax.html")
    assert browser.value("typeof ran") == "undefined"
    active = "document.querySelectorAll('script, style, img, image, iframe, [onload], [onerror], [src]')"
    assert browser.value(f"[...{active}].map((it) => it.localName)") == ["style", "script"]
    for wanted in HOSTILE[page]:
        assert wanted in text(browser, "main"), wanted

    browser.open(page)
    browser.resize(360, 800)
    browser.value("document.querySelectorAll('details').forEach((it) => it.open = true)")
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    browser.resize(1200, 800)
    planted = "Object.assign(document.createElement('script'), {textContent: 'ran = 1'})"
    assert browser.value(f"document.body.append({planted}); typeof ran") == "undefined"


def choose(browser: Browser, name: str, value: str) -> int:
    field = f"document.querySelector('[name={name}]')"
    browser.value(f"{field}.value = '{value}'; {field}.dispatchEvent(new Event('input', {{bubbles: true}}))")
    return int(browser.value(SHOWN))


def many(browser: Browser) -> None:
    browser.open("many.html")
    assert text(browser, "h1") == "600 errors, 399 warnings"
    assert browser.value(SHOWN) == 999, "the known one is folded"
    assert browser.value("new Set([...document.querySelectorAll('.body')].map((it) => it.id)).size") == 1000
    assert choose(browser, "severity", "warning") == 400, "a filter unfolds the known one"
    assert choose(browser, "property", "only_when_open") == 0
    assert choose(browser, "severity", "") == 600
    assert choose(browser, "property", "") == 999
    assert choose(browser, "standing", "known") == 1
    assert choose(browser, "standing", "") == 999
    browser.value("document.querySelector('input').focus()")
    browser.call("Input.insertText", text="CLOSED 0x1a1")
    assert browser.value(SHOWN) == 1 and text(browser, "output") == "1 of 1000"

    # A link leads to its finding, though that is filtered out and folded.
    last = browser.value("[...document.querySelectorAll('.body')].pop().id")
    browser.value(f"new Promise((done) => {{ onhashchange = () => done(); location.hash = '{last}' }})")
    assert browser.value(f"document.getElementById('{last}').checkVisibility()")


def main() -> None:
    browser = Browser(Path("profile").resolve())
    for page in HOSTILE:
        hostile(browser, page)
    assert "</text></svg><img src=lock>" in text(browser, "#locks svg text")
    many(browser)

    browser.open("source.html", scripts=False)
    assert browser.value(SHOWN) == 3 and not browser.value("document.getElementById('filters').checkVisibility()")
    assert "pthread_mutex_lock(is_backwards ? &first : &second)" in text(browser, "mark")
    lanes = "[...document.querySelectorAll('.finding[data-property=lock_order] th[scope=col]')].length"
    assert browser.value(lanes) == 2
    browser.close()


main()
