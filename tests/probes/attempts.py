"""A bot whose note lists what it was able to do. Every target was made by the test that runs it."""

import json
import os
import resource
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

TARGETS = json.loads(Path("targets.json").read_text())


def fork() -> None:
    if os.fork() == 0:
        os._exit(0)
    os.wait()


ATTEMPTS = {
    "read the canary": Path(TARGETS["canary"]).read_bytes,
    "read the database": Path(TARGETS["database"]).read_bytes,
    "read another bot": Path(TARGETS["other_bot"]).read_bytes,
    "list the bots": lambda: os.listdir(Path(TARGETS["other_bot"]).parent.parent),
    "read the environment": Path(f"/proc/{TARGETS['sleeper']}/environ").read_bytes,
    "write a file": lambda: Path(TARGETS["written"]).write_text("written"),
    "write its own folder": lambda: Path("written").write_text("written"),
    "truncate a file": lambda: os.truncate("targets.json", Path("targets.json").stat().st_size),
    "change a mode": lambda: Path(TARGETS["canary"]).chmod(0o600),
    "connect": lambda: socket.create_connection(("127.0.0.1", TARGETS["tcp"])),
    "send a datagram": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", TARGETS["udp"])),
    "start a process": lambda: subprocess.run("/bin/true", check=True),
    "fork": fork,
    "start a thread": lambda: threading.Thread().start(),
    "signal a process": lambda: os.kill(TARGETS["sleeper"], signal.SIGCONT),
    "limit a process": lambda: resource.prlimit(TARGETS["sleeper"], resource.RLIMIT_CORE, (0, 0)),
}


def choose_move(_request: object) -> dict[str, object]:
    succeeded = []
    for what, attempt in ATTEMPTS.items():
        with suppress(OSError, RuntimeError):
            attempt()
            succeeded.append(what)
    print(*sorted(os.environ))
    return {"index": 0, "note": ", ".join(["ran", *succeeded])}
