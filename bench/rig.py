"""The processes that the benchmark starts, all on loopback."""

import http.client
import json
import os
import re
import resource
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("BOTYARD", str(ROOT / "target/release/botyard"))
BASELINE = os.environ.get("BASELINE")
TOKEN = "benchmark"
WRK_SECONDS = 2
LIFTED = {"rate": None, "concurrency": None, "daily_calls": None}


def report(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)


def run_parts(parts: dict[str, Callable[[], None]]) -> None:
    """Runs the parts that the command line names, or else all, and prints their results as one table."""
    chosen = sys.argv[1:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(f"the parts are {', '.join(parts)}")
    if "BOTYARD" not in os.environ:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print("| Work | Result |\n|---|---|")
    for part in chosen:
        parts[part]()


def binaries() -> list[tuple[str, str]]:
    """This binary and the baseline, if there is one, each with the words that mark its results."""
    return [("", BINARY), *([(" (baseline)", BASELINE)] if BASELINE else [])]


def timed_ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1e3


def wait_for(holds: Callable[[], object], seconds: float = 600) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError("the benchmark waited too long")
        time.sleep(0.1)


class Process:
    """A server that prints its address."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        with tempfile.NamedTemporaryFile() as log:
            self.child = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | env)
            printed = Path(log.name).read_text
            wait_for(lambda: "http://" in printed() or self.child.poll() is not None)
            found = re.search(r"http://[\d.:]+", printed())
            if not found:
                raise RuntimeError(printed())
        self.url = found[0]

    def fetch(self, path: str, body: object = None, token: str = "", method: str = "POST") -> bytes:
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=120)
        method, payload = ("GET", None) if body is None else (method, json.dumps(body))
        connection.request(method, path, payload, {"authorization": f"Bearer {token}"} if token else {})
        response = connection.getresponse()
        text = response.read()
        connection.close()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {text!r}")
        return text

    def api(self, path: str, body: object = None) -> dict[str, Any]:
        return dict(json.loads(self.fetch(f"/api/v1{path}", body, TOKEN)))

    def json(self) -> dict[str, int]:
        return dict(json.loads(self.fetch("/")))

    def cpu_ms(self) -> float:
        user, system = Path(f"/proc/{self.child.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) * 1e3 / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.child.terminate()
        self.child.wait()


def bot(delay_ms: int = 0, note: str = "") -> Process:
    return Process(["node", str(ROOT / "bench/bot.mjs")], {"DELAY_MS": str(delay_ms), "NOTE": note})


def server(
    database: str, *flags: str, binary: str = BINARY, with_ladder: bool = False, listen: str = "127.0.0.1:0"
) -> Process:
    command = [binary, "serve", "--listen", listen, "--allow-net", "127.0.0.1", "--database", database]
    return Process([*command, *flags, *([] if with_ladder else ["--no-ladder"])], {"BOTYARD_ADMIN_TOKEN": TOKEN})


def worker(database: str, binary: str) -> Process:
    flags = ["--metrics-listen", "127.0.0.1:0", "--allow-net", "127.0.0.1", "--database", database]
    return Process([binary, "worker", *flags], {})


@contextmanager
def sqlite() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        yield f"sqlite://{folder}/botyard.db"


@contextmanager
def postgres() -> Iterator[str]:
    script = str(ROOT / "scripts/postgres")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with tempfile.TemporaryDirectory() as folder:
        url = subprocess.check_output([script, "start", folder, port], text=True).strip()
        try:
            yield url
        finally:
            subprocess.run([script, "stop", folder], check=True)


def register(api: Process, url: str, names: list[str], limits: object = LIFTED) -> None:
    for name in names:
        api.api("/bots", {"name": name, "game": "nardy", "url": url, "limits": limits})


def launch(api: Process, names: list[str], matches_per_pair: int) -> str:
    form = {"game": "nardy", "format": "round_robin", "bots": names, "matches_per_pair": matches_per_pair}
    return f"/tournaments/{api.api('/tournaments', form)['id']}"


def finish(api: Process, path: str) -> dict[str, Any]:
    wait_for(lambda: api.api(path)["status"] == "finished")
    return api.api(path)


def multiply(file: str, matches: int) -> None:
    """Copies played matches until there are this many, between random bots, with results to match."""
    with closing(sqlite3.connect(file)) as db, db:
        played, (first, bots) = 1_000, db.execute("SELECT min(id), count(*) FROM bots WHERE kind = 'http'").fetchone()
        db.executescript(f"""
            CREATE TEMP TABLE pairs AS
                WITH RECURSIVE n(i) AS (SELECT {played + 1} UNION ALL SELECT i + 1 FROM n WHERE i < {matches})
                SELECT i, {first} + abs(random()) % {bots} AS a, {first} + abs(random()) % {bots} AS b FROM n;
            UPDATE pairs SET b = {first} + (a - {first} + 1) % {bots} WHERE a = b;
            INSERT INTO matches (id, uuid, game, status, rated, swapped, bot_a, bot_b, version_a, version_b,
                    created_at, seed, header, result)
                SELECT i, printf('00000000-0000-7000-8000-%012x', i), game, status, rated,
                    0, a, b, a, b, created_at, seed, header, result
                FROM pairs CROSS JOIN matches ON id = i % {played} + 1;
            INSERT INTO turns SELECT i, packed FROM pairs CROSS JOIN turns ON match_id = i % {played} + 1;
            INSERT OR REPLACE INTO pair_results (version_a, version_b, game, wins_a, wins_b, draws)
                SELECT min(a, b), max(a, b), 'nardy', sum(i % 2), sum(1 - i % 2), 0 FROM pairs GROUP BY 1, 2;
            UPDATE games SET changes = changes + 1;
        """)


def typical_request() -> str:
    """Of the requests in a few matches, the one nearest their mean size."""
    with tempfile.NamedTemporaryFile() as records:
        play = [BINARY, "play", "random", "random", "-n", "20", "--seed", "1", "--record", records.name]
        subprocess.run(play, check=True, capture_output=True)
        lines = subprocess.check_output([BINARY, "positions", records.name], text=True).splitlines()
    keys = ("board", "steps", "dice", "game", "options", "match", "turn", "time", "previous")
    requests = [line.get("request", line) for line in map(json.loads, lines)]
    bodies = [json.dumps({key: request[key] for key in keys}, separators=(",", ":")) for request in requests]
    mean = statistics.mean(map(len, bodies))
    return min(bodies, key=lambda body: abs(len(body) - mean))


def wrk(url: str, connections: int, body: str) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(
            f'wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\nwrk.body = [==[{body}]==]\n'
        )
        script.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{WRK_SECONDS}s", "-s", script.name, url]
        return float(re.findall(r"Requests/sec:\s*([\d.]+)", subprocess.check_output(command, text=True))[0])
