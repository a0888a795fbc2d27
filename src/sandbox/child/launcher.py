"""The launcher for Python bots: it forks a child for each, which confines itself and only then loads the bot.

messages.rs describes what it reads and writes, and launcher.rs is its counterpart for the other languages.
"""

from __future__ import annotations

import sys

if sys.argv[1] != "describe":
    # It runs without the site module, so that it has exactly the packages that its children may read.
    sys.path[:] = sys.argv[2:]

import ctypes
import faulthandler
import gc
import importlib.util
import json
import os
import random
import signal
import site
import socket
import struct
import traceback
import types
from contextlib import suppress
from typing import Any, BinaryIO, Callable, NoReturn

# Imported once here, where each match would otherwise spend milliseconds on them.
PRELOADED = "base64 bisect copy dataclasses functools heapq hmac itertools math pathlib time".split()  # noqa: SIM905
ORDER_BYTES, DESCRIPTORS = 9, 4
REAP_SECONDS = 0.2
MOST_FRAMES, MOST_CHARS = 12, 4_000
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 1, 22, 38, 2
SYS_LANDLOCK_RESTRICT_SELF = 446
INSTRUCTION_BYTES = 8
OUT_OF_MEMORY = b'fault {"kind": "out_of_memory", "detail": ""}\n'

libc = ctypes.CDLL(None, use_errno=True)
prctl, syscall = libc.prctl, libc.syscall


class BotError(Exception):
    """A mistake in the shape of a bot, which needs no traceback."""

    def __init__(self, kind: str, detail: str) -> None:
        self.report: dict[str, object] = {"kind": kind, "detail": detail}


def describe() -> None:
    """Folders that an editable install added are left out, since they may hold anything."""
    libraries = [os.path.join(prefix, name) for prefix in (sys.base_prefix, sys.prefix) for name in ("lib", "lib64")]
    homes = (*(folder + os.sep for folder in libraries), *site.getsitepackages(), site.getusersitepackages())
    sys.path[:] = [folder for folder in sys.path[1:] if folder.startswith(homes)]
    assert hasattr(socket, "recv_fds"), "this Python is too old"
    has_numpy = importlib.util.find_spec("numpy") is not None
    print(json.dumps({"executable": sys.executable, "path": sys.path, "libraries": libraries, "has_numpy": has_numpy}))


def serve() -> None:
    """Takes orders until botyard ends."""
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    for name in PRELOADED:
        importlib.import_module(name)
    if sys.argv[1] == "numpy":
        importlib.import_module("numpy.random")
        # The first product reserves working memory, which should not count against each bot's limit.
        square = sys.modules["numpy"].ones((200, 200))
        square.dot(square)
    site.setquit()
    sys.stdout = sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    # A collection in a child would otherwise touch every object, and so copy every page.
    gc.freeze()

    orders, launcher = socket.socket(fileno=0), os.getpid()
    children: dict[bytes, int] = {}
    dying: list[int] = []
    orders.send(b"R")
    while True:
        dying = [pid for pid in dying if os.waitpid(pid, os.WNOHANG)[0] == 0]
        orders.settimeout(REAP_SECONDS if dying else None)
        try:
            order, descriptors, _, _ = socket.recv_fds(orders, ORDER_BYTES, DESCRIPTORS)
        except socket.timeout:
            continue
        if not order:
            return
        if len(descriptors) == DESCRIPTORS:
            # If the fork fails, botyard finds the descriptors closed.
            with suppress(OSError):
                children[order[1:]] = os.fork() or become_bot(launcher, *descriptors)
        elif order[1:] in children:
            dying.append(children.pop(order[1:]))
            os.kill(dying[-1], signal.SIGKILL)
        for descriptor in descriptors:
            os.close(descriptor)


def call(function: Callable[..., int], *arguments: int) -> None:
    padded = (*arguments, 0, 0, 0, 0)[:5]
    if function(*map(ctypes.c_ulong, padded)) != 0:
        raise OSError(ctypes.get_errno(), f"cannot confine the process: {os.strerror(ctypes.get_errno())}")


def confine(ruleset: int, seccomp_filter: bytes) -> None:
    call(prctl, PR_SET_NO_NEW_PRIVS, 1)
    call(syscall, SYS_LANDLOCK_RESTRICT_SELF, ruleset)
    instructions = ctypes.c_char_p(seccomp_filter)
    address = ctypes.cast(instructions, ctypes.c_void_p).value
    program = ctypes.c_char_p(struct.pack("HP", len(seccomp_filter) // INSTRUCTION_BYTES, address))
    call(prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.cast(program, ctypes.c_void_p).value or 0)


def become_bot(launcher: int, requests: int, replies: int, log: int, ruleset: int) -> NoReturn:
    try:
        nothing = os.open(os.devnull, os.O_RDONLY)
        for source, target in ((nothing, 0), (log, 1), (log, 2)):
            os.dup2(source, target)
        call(prctl, PR_SET_PDEATHSIG, signal.SIGKILL)
        assert os.getppid() == launcher, "the launcher has ended"
        os.write(replies, b"pid %d\n" % os.getpid())
        lines = os.fdopen(requests, "rb")
        job = json.loads(lines.readline())
        os.chdir(job["folder"])
        if job["filter"]:
            confine(ruleset, bytes.fromhex(job["filter"]))
        for descriptor in (nothing, log, ruleset):
            os.close(descriptor)
        os.write(replies, b"confined\n")
        play(job, lines, replies)
    except BaseException as error:
        print(error)
    finally:
        # Whatever happens, a child must not return into the launcher's loop.
        os._exit(1)


def play(job: dict[str, Any], lines: BinaryIO, replies: int) -> None:
    log = sys.stdout
    # A crash in native code then shows the line of Python that led to it.
    faulthandler.enable(log)
    try:
        reseed(job["seed"])
        choose_move = load(job["folder"], job["entry"])
        said = "loaded"
        while True:
            if not log.closed:
                log.flush()
            os.write(replies, f"{said}\n".encode())
            seed, _, request = lines.readline().partition(b" ")
            if not request:
                return
            reseed(int(seed))
            said = f"reply {as_reply(choose_move(json.loads(request)))}"
    except BaseException as error:
        try:
            with suppress(ValueError):
                log.flush()
            os.write(replies, f"fault {json.dumps(report_on(error, job['folder']))}\n".encode())
        except MemoryError:
            os.write(replies, OUT_OF_MEMORY)


def reseed(seed: int) -> None:
    random.seed(seed)
    numpy_random = sys.modules.get("numpy.random")
    if numpy_random:
        numpy_random.seed([seed >> 32, seed & 0xFFFF_FFFF])


def load(folder: str, entry: str) -> Callable[[object], object]:
    """The module is not named __main__, so a server that the same file starts when it is run stays off."""
    sys.path.insert(0, folder)
    sys.argv[:] = [entry]
    module = sys.modules["bot"] = types.ModuleType("bot")
    module.__file__ = os.path.join(folder, entry)
    with open(entry, "rb") as file:
        # The source is UTF-8 by now, whatever a comment in it may declare.
        exec(compile(file.read().decode(), module.__file__, "exec", dont_inherit=True), vars(module))
    function: Callable[[object], object] | None = vars(module).get("choose_move")
    if not callable(function):
        raise BotError("crashed", f"{entry} defines no function choose_move(request)")
    return function


def as_reply(result: object) -> str:
    if type(result) is int:
        return f'{{"index":{result}}}'
    if result is None:
        raise BotError("no_index", "choose_move returned None: return the position of a move in steps")
    if isinstance(result, types.CoroutineType):
        raise BotError("crashed", "choose_move must not be async")
    return json.dumps(result if isinstance(result, dict) else {"index": result}, default=as_plain, skipkeys=True)


def as_plain(value: object) -> object:
    """numpy's numbers and arrays are not JSON as they are."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def report_on(error: BaseException, folder: str) -> dict[str, object]:
    if isinstance(error, BotError):
        return error.report
    frames = traceback.extract_tb(error.__traceback__)
    shown = [frame for frame in frames if frame.filename != __file__ and not frame.filename.startswith("<frozen")]
    places = [(frame.filename, frame.lineno) for frame in shown]
    summary = traceback.format_exception_only(type(error), error)
    detail = next(line for line in summary if not line.startswith(" ")).strip()
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    file, line = next((place for place in reversed(places) if place[0].startswith(folder)), (None, None))
    heading = ["Traceback (most recent call last):\n"] if shown else []
    text = "".join([*heading, *traceback.format_list(shown[-MOST_FRAMES:]), *summary])
    kind = "out_of_memory" if isinstance(error, MemoryError) else "crashed"
    detail, text = (part.encode(errors="replace").decode() for part in (detail[:500], text[:MOST_CHARS]))
    return {"kind": kind, "detail": detail, "file": file, "line": line, "traceback": text}


if __name__ == "__main__":
    describe() if sys.argv[1] == "describe" else serve()
