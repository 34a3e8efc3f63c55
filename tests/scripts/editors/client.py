"""Plays an editor to `rvtrace lsp`, in the current folder. Its argument is a folder of specs to compare with `lint`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Editor:
    def __init__(self) -> None:
        self.server = subprocess.Popen(["rvtrace", "lsp", "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.count = 0
        self.notes: list[Json] = []

    def write(self, raw: bytes) -> None:
        assert self.server.stdin
        self.server.stdin.write(raw)
        self.server.stdin.flush()

    def frame(self, body: bytes) -> None:
        self.write(b"Content-Length: %d\r\nContent-Type: application/vscode-jsonrpc\r\n\r\n%b" % (len(body), body))

    def tell(self, method: str, params: Any, **more: Any) -> None:
        self.frame(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode())

    def read(self) -> Json:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split(b":")[1])
        assert self.server.stdout.readline() == b"\r\n"
        message: Json = json.loads(self.server.stdout.read(length))
        return message

    def ask(self, method: str, params: Any = None) -> Any:
        """The result, or else the error's code."""
        self.count += 1
        self.tell(method, params, id=self.count)
        while (message := self.read()).get("id") != self.count:
            self.notes.append(message)
        return message["error"]["code"] if "error" in message else message["result"]

    def at(self, method: str, uri: str, line: int, character: int) -> Any:
        position = {"line": line, "character": character}
        return self.ask(f"textDocument/{method}", {"textDocument": {"uri": uri}, "position": position})

    def open(self, uri: str, text: str, language: str = "rv") -> None:
        document = {"uri": uri, "languageId": language, "version": 1, "text": text}
        self.tell("textDocument/didOpen", {"textDocument": document})

    def change(self, uri: str, version: int, text: str) -> None:
        document = {"uri": uri, "version": version}
        self.tell("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def close(self, uri: str) -> None:
        self.tell("textDocument/didClose", {"textDocument": {"uri": uri}})

    def diagnostics(self, uri: str, version: int | None = 1, count: int | None = None) -> list[Json]:
        """The next that are published for this version, and are so many."""
        while True:
            params = (self.notes.pop(0) if self.notes else self.read())["params"]
            found: list[Json] = params.get("diagnostics", [])
            if (params.get("uri"), params.get("version")) == (uri, version) and count in (None, len(found)):
                return found


def span(found: Json) -> tuple[int, int, int]:
    start, end = found["range"]["start"], found["range"]["end"]
    return start["line"], start["character"], end["character"]


def positions(editor: Editor) -> None:
    uri = Path("é 100%#.rv").absolute().as_uri()
    editor.open(uri, '\ufeffevent a(s) event b(x: nope)\r\nproperty p { never a("😀é"); oops() }\r\n')
    assert [span(found) for found in editor.diagnostics(uri)] == [(0, 23, 27), (1, 29, 33)]
    hover = editor.at("hover", uri, 1, 19)
    assert span(hover) == (1, 19, 20) and "event a(s)" in hover["contents"]["value"], hover
    assert span(editor.at("definition", uri, 1, 19)) == (0, 7, 8)
    edit = next(item for item in editor.at("completion", uri, 1, 31) if item["label"] == "b")
    assert (span(edit["textEdit"]), edit["textEdit"]["newText"], edit["detail"]) == ((1, 29, 31), "b", "b(x: nope)")

    editor.change(uri, 2, "event a(s, t: u8)\rproperty p { assert always (")
    edit = next(item for item in editor.at("completion", uri, 1, 99) if item["label"] == "a")
    assert edit["textEdit"]["newText"] == "a(${1:s}, ${2:t})"
    assert editor.at("hover", uri, 2**32 - 1, 2**32 - 1) is None
    assert "every event" in editor.at("hover", uri, 1, 22)["contents"]["value"]
    editor.close(uri)
    assert editor.diagnostics(uri, None) == [] and editor.at("hover", uri, 0, 0) is None


def imports(editor: Editor) -> None:
    Path("a b").mkdir()
    Path("a b/base.rv").write_text("// Saved.\nevent saved()\n")
    root, base, new = (Path(f"a b/{name}.rv").absolute().as_uri() for name in ("root", "base", "new"))
    editor.open(root, 'import "base.rv"\nproperty p { never saved() }')
    assert editor.diagnostics(root) == []
    assert editor.at("definition", root, 1, 20)["uri"] == editor.at("definition", root, 0, 10)["uri"] == base
    assert "// Saved.\nevent saved()" in editor.at("hover", root, 1, 20)["contents"]["value"]

    editor.open(base, "event saved()\nevent other(x: nope)")
    [found] = editor.diagnostics(root, count=1)
    assert span(found) == (0, 7, 16) and found["message"].startswith("base.rv:2: "), found
    assert found["relatedInformation"][0]["location"]["uri"] == base
    editor.close(base)
    editor.diagnostics(root, count=0)

    editor.change(root, 2, 'import "new.rv"\nproperty p { never unsaved() }')
    assert "no such file" in editor.diagnostics(root, 2)[0]["message"]
    editor.open(new, "event unsaved()")
    editor.diagnostics(root, 2, count=0)

    os.mkfifo("a b/pipe.rv")
    editor.change(root, 3, 'import "pipe.rv"\nimport "/dev/stdin"\nimport heap\nproperty p { never ')
    assert ["no regular file" in found["message"] for found in editor.diagnostics(root, 3)] == [True, True, False]
    assert any("bundled `heap.rv`" in str(item) for item in editor.at("completion", root, 3, 19))
    editor.close(root)

    editor.open("untitled:Untitled-1", "prop p : Forall f . close(f) -> P open(g)", "qtl")
    assert span(editor.diagnostics("untitled:Untitled-1")[0]) == (0, 39, 40)
    editor.close("untitled:Untitled-1")


def agrees_with_lint(editor: Editor) -> None:
    Path("idle.rv").write_text("event a()\nevent b()\nproperty p { assert eventually a() }\n")
    for path in [Path("idle.rv").absolute(), *sorted(Path(sys.argv[1]).resolve().glob("[a-d]*.*"))]:
        if path.suffix not in (".rv", ".qtl"):
            continue
        said = subprocess.run(["rvtrace", "lint", path], capture_output=True, text=True).stderr
        editor.open(path.as_uri(), path.read_text())
        shown = [(it["severity"], it["message"].split("\n")[0]) for it in editor.diagnostics(path.as_uri())]
        editor.close(path.as_uri())
        levels = {"error": 1, "warning": 2, "note": 3}
        expected = [(levels[level], text) for level, text in re.findall(r"^(error|warning|note): (.*)", said, re.M)]
        assert [(level, re.sub(r"^\S+:\d+: ", "", text)) for level, text in shown] == expected, (path, shown, said)


def bad_input(editor: Editor) -> None:
    for body in (b"", b"{", b"[]", b"\xff\xfe", b'{"id": 1}', b"[" * 100_000):
        editor.frame(body)
    editor.write(b"nonsense\nContent-Length: -1\r\n\r\n{}Content-Length: 99999999999999\r\n\r\n{}")
    editor.tell("textDocument/didOpen", {"textDocument": 7})
    editor.tell("$/cancelRequest", {"id": 1})
    editor.change("file:///never/opened.rv", 1, "")
    assert editor.ask("textDocument/hover", {}) == -32602 and editor.ask("nothing/known") == -32601
    assert sum(note["method"] == "window/logMessage" for note in editor.notes) == 9, editor.notes

    uri = Path("costly.rv").absolute().as_uri()
    editor.open(uri, "//" + "x" * 2**20)
    assert "over the limit" in editor.diagnostics(uri)[0]["message"] and editor.at("completion", uri, 0, 0) == []
    editor.change(uri, 2, "property p { assert " + "(" * 5000)
    assert "levels" in editor.diagnostics(uri, 2)[0]["message"]
    # Each of these takes long to refuse. Requests are answered meanwhile, and the end does not wait.
    properties = "".join(f"property p{n} {{ match any*; a(); any{{40}}; b() }}\n" for n in range(5000))
    editor.change(uri, 3, "event a()\nevent b()\n" + properties)
    assert "event a()" in editor.at("hover", uri, 2, 26)["contents"]["value"]


editor = Editor()
assert editor.ask("shutdown") == -32002
snippets = {"textDocument": {"completion": {"completionItem": {"snippetSupport": True}}}}
assert editor.ask("initialize", {"capabilities": snippets})["capabilities"]["hoverProvider"]
editor.tell("initialized", {})
for part in (positions, imports, agrees_with_lint, bad_input):
    part(editor)
assert editor.ask("shutdown") is None and editor.ask("textDocument/hover") == -32600
editor.tell("exit", None)
assert editor.server.wait() == 0
