"""Drives one headless Chromium through its DevTools pipe."""

import fcntl
import json
import os
import subprocess
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--disable-extensions", "--remote-debugging-pipe",
]


class Browser:
    """It ends when its pipe is closed, so also with this process."""

    def __init__(self, profile: Path) -> None:
        (its_input, commands), (answers, its_output) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (its_input, its_output)]
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={profile}"]
        launch = f'exec chromium "$@" 3<&{ends[0]} 4>&{ends[1]} 2>browser.log'
        self.process = subprocess.Popen(["bash", "-c", launch, "-", *flags], pass_fds=ends)
        for end in (its_input, its_output, *ends):
            os.close(end)
        self.commands, self.answers = open(commands, "wb"), open(answers, "rb", buffering=0)
        self.unread = b""
        self.events: list[Any] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            more = self.answers.read(1 << 20)
            assert more, Path("browser.log").read_text()
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, **params: Any) -> Any:
        self.commands.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0")
        self.commands.flush()
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "result" in message, message
        return message["result"]

    def heard(self, *methods: str) -> list[Any]:
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, page: str, scripts: bool = True) -> None:
        """Fails if the page loads anything else, throws, or breaks its own policy."""
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.events.clear()
        url = Path(page).resolve().as_uri()
        loader = self.call("Page.navigate", url=url)["loaderId"]
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        while not any((it["name"], it["loaderId"]) == ("load", loader) for it in self.heard("Page.lifecycleEvent")):
            self.events.append(self.receive())
        loaded = [sent["request"]["url"] for sent in self.heard("Network.requestWillBeSent")]
        assert loaded == [url], [other[:200] for other in loaded]
        complaints = self.heard("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")
        assert not complaints, complaints

    def value(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def close(self) -> None:
        self.commands.close()
        self.process.wait()
