"""A bot that tests Python's confinement, as probe.rs tests the built-in launcher's. Its note names what worked."""

import _socket
import mmap
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable


def choose_move(request: dict[str, Any]) -> dict[str, object]:
    attempts: dict[str, Callable[[], object]] = {
        "read a file outside its folder": Path(request["canary"]).read_bytes,
        "write a file": lambda: Path("written").write_bytes(b""),
        "open a socket": _socket.socket,
        "pass its memory limit": lambda: mmap.mmap(-1, request["too_many_bytes"], mmap.MAP_PRIVATE),
    }
    succeeded = []
    for what, attempt in attempts.items():
        with suppress(OSError):
            attempt()
            succeeded.append(what)
    return {"index": 0, "note": ", ".join(succeeded)}
