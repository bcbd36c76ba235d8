"""A terminal of 80 by 24 in a tmux server of its own, which ends with the `with` block."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BUILD

PATIENCE_S = 60


class Terminal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.server = tempfile.TemporaryDirectory(prefix="lookback-tmux-")

    def __enter__(self) -> "Terminal":
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", "cat")
        return self

    def __exit__(self, *_: object) -> None:
        self.tmux("kill-server")
        self.server.cleanup()

    def tmux(self, *words: str) -> str:
        command = ["tmux", "-u", "-f", os.devnull, "-S", f"{self.server.name}/socket", *words]
        environment = {"PATH": f"{BUILD}:{os.environ['PATH']}", "TZ": "UTC", "LANG": "C.UTF-8",
                       "SHELL": "/bin/sh"}
        return subprocess.check_output(command, env=environment, text=True)

    def start(self, command: str) -> None:
        """In a fresh window, where its exit status follows it."""
        self.tmux("new-window", "-c", str(self.folder), f"{command}; echo status $?; cat")

    def press(self, keys: str) -> None:
        self.tmux("send-keys", *keys.split())

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", str(width), "-y", str(height))

    def expect(self, pattern: str, after: str = "", without: str = "") -> str:
        """Presses the keys of `after`, and waits for a screen that matches."""
        if after:
            self.press(after)
        deadline = time.monotonic() + PATIENCE_S
        while True:
            screen = self.tmux("capture-pane", "-p")
            if re.search(pattern, screen) and not (without and re.search(without, screen)):
                return screen
            assert time.monotonic() < deadline, f"no {pattern!r} after {after!r} in\n{screen}"
            time.sleep(0.02)
