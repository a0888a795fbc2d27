"""Plays Lambda's Runtime API and a function URL in front of it, for a handler run by AWS's own runtime client.

It prints the function's URL, whose host and port are also the value for AWS_LAMBDA_RUNTIME_API.
"""

import base64
import itertools
import json
import queue
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INVOCATIONS = "/2018-06-01/runtime/invocation/"

numbers = itertools.count()
events: queue.Queue[tuple[str, bytes]] = queue.Queue()
outcomes: dict[str, queue.Queue[tuple[str, bytes]]] = {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        """The runtime asks for the next invocation."""
        request_id, event = events.get()
        headers = {
            "Content-Type": "application/json",
            "Lambda-Runtime-Aws-Request-Id": request_id,
            "Lambda-Runtime-Trace-Id": "Root=1-00000000-000000000000000000000000;Sampled=0",
            "Lambda-Runtime-Deadline-Ms": str(int(time.time() * 1000) + 10_000),
            "Lambda-Runtime-Invoked-Function-Arn": "arn:aws:lambda:us-east-1:000000000000:function:bot",
        }
        self.reply(200, event, headers)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path.startswith(INVOCATIONS):
            request_id, kind = self.path.removeprefix(INVOCATIONS).split("/")
            outcomes.pop(request_id).put((kind, body))
            self.reply(202, b"{}", {})
        else:
            self.invoke(body)

    def invoke(self, body: bytes) -> None:
        number = next(numbers)
        encoded = number % 2 == 1  # A handler must read both forms.
        event = {
            "version": "2.0",
            "headers": {name.lower(): value for name, value in self.headers.items()},
            "requestContext": {"http": {"method": "POST", "path": self.path}},
            "body": (base64.b64encode(body) if encoded else body).decode(),
            "isBase64Encoded": encoded,
        }
        outcome = outcomes[str(number)] = queue.Queue()
        events.put((str(number), json.dumps(event).encode()))
        kind, payload = outcome.get()
        result = json.loads(payload)
        if kind == "error":
            self.reply(502, b"Internal Server Error", {})
        elif "statusCode" in result:
            self.reply(result["statusCode"], result["body"].encode(), result.get("headers", {}))
        else:
            self.reply(200, payload, {})

    def reply(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in {**headers, "content-length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    with Server(("127.0.0.1", 0), Handler) as server:
        print(f"Listening on http://127.0.0.1:{server.server_port}/", flush=True)
        server.serve_forever()
