"""Runs `coracle stdio`, and makes calls to it in lines of JSON."""

from __future__ import annotations

import itertools
import json
import os
import queue
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable

STOP_SECONDS = 30

# Ctrl-C is for pytest, whose fixtures need the cluster while they clean up.
if sys.platform == "win32":
    APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    APART = {"start_new_session": True}


class CoracleError(Exception):
    """The cluster refused a call, timed out, or is not running."""


def find_command(root: Path) -> list[str]:
    for folder in (root, *root.parents):
        script = folder / "node_modules" / "coracle" / "dist" / "coracle.cjs"
        if script.is_file():
            return ["node", str(script)]
    if shutil.which("coracle"):
        return ["coracle"]
    raise CoracleError(
        f"coracle is in no node_modules at or above {root}, and not on the PATH: "
        "install it with npm, or set coracle_command in pytest's ini file"
    )


class Process:
    """Any thread may call. The program ends when its input closes, so it does not outlive this one."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self.notes: list[str] = []
        self._ids = itertools.count(1)
        self._inboxes: dict[int, queue.SimpleQueue[dict[str, Any]]] = {}
        self._writing = threading.Lock()
        self._ending: dict[str, Any] | None = None
        # Only `which` finds the .cmd that npm makes on Windows.
        program = command[0] if os.path.dirname(command[0]) else shutil.which(command[0]) or command[0]
        try:
            self._child = subprocess.Popen(
                [program, *command[1:], "stdio"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **APART
            )
        except OSError as error:
            raise CoracleError(f"cannot run {command[0]}: {error.strerror}") from None
        self._reader = threading.Thread(target=self._read, name="coracle", daemon=True)
        self._reader.start()

    def call(self, name: str, *args: Any, answer: Callable[[Any], Any] | None = None) -> Any:
        """`answer` is run, in this thread, for each question that the call asks before it ends."""
        __tracebackhide__ = True
        number = next(self._ids)
        inbox = self._inboxes[number] = queue.SimpleQueue()
        try:
            self._send({"id": number, "call": name, "args": args})
            while "ask" in (message := self._next(inbox)):
                self._send({"id": number, "answer": answer and answer(message["ask"])})
        finally:
            del self._inboxes[number]
        if "error" in message:
            raise CoracleError(message["error"])
        return message["value"]

    def stop(self) -> None:
        # To close the input is not enough, since a forked process may have a copy of it.
        self._send({"call": "stop"})
        with suppress(OSError):
            self._child.stdin.close()
        try:
            self._child.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        self._reader.join(STOP_SECONDS)

    def _next(self, inbox: queue.SimpleQueue[dict[str, Any]]) -> dict[str, Any]:
        while self._ending is None:
            # On Windows, Ctrl-C does not interrupt a wait.
            with suppress(queue.Empty):
                return inbox.get(timeout=0.2)
        return self._ending if inbox.empty() else inbox.get()

    def _send(self, message: dict[str, Any]) -> None:
        line = json.dumps(message, default=_path_text, allow_nan=False).encode() + b"\n"
        # If the program has gone, the reader says so.
        with self._writing, suppress(OSError, ValueError):
            self._child.stdin.write(line)
            self._child.stdin.flush()

    def _read(self) -> None:
        with self._child.stdout as lines:
            for line in lines:
                # A wrapper such as a package manager may print lines of its own.
                message = json.loads(line) if line.startswith(b'{"') and line.endswith(b"\n") else {}
                self.notes += message.get("notes", [])
                if inbox := self._inboxes.get(message.get("id")):
                    inbox.put(message)
        self._ending = {"error": f"coracle has ended, with the exit code {self._child.wait()}"}


def _path_text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"coracle takes what JSON can hold, and paths, but not {value!r}")
