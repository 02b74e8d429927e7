"""An HTTP proxy on loopback that counts what passes to a store, delays it, and breaks it on request."""
import contextlib
import http.client
import socket
import struct
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable

from .process import free_port
from .store import Store


@dataclass
class Request:
    method: str
    path: str  # with its query, as it was sent
    headers: Message
    body: bytes
    received: int = 0  # the bytes of its reply's body


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()


def refusal(status: int, code: str, message: str = "injected") -> Reply:
    return Reply(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode())


# Faults that answer in the store's place.
REFUSALS = {
    "throttle": refusal(503, "SlowDown"),
    "error": refusal(500, "InternalError"),
    "expired": refusal(400, "ExpiredToken"),
    "denied": refusal(403, "AccessDenied"),
}
# Faults that spoil the store's own reply, after it has acted.
#   reset: no reply, and a TCP reset     cut: half of the body, and the connection closes
#   stall: half of it, and then silence  short: half of it, with a length that agrees
BREAKS = ("reset", "cut", "stall", "short")

Action = str | Reply | Callable[[Reply], Reply] | None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Service"
    upstream: http.client.HTTPConnection | None = None

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()
        if self.upstream:
            self.upstream.close()

    def serve(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        request = Request(self.command, self.path, self.headers, self.rfile.read(size))
        self.server.requests.append(request)
        self.server.answer(self, request)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def send(self, reply: Reply, length: int | None = None) -> None:
        self.send_response_only(reply.status)
        for name, value in reply.headers:
            if name.lower() not in ("transfer-encoding", "content-length"):
                self.send_header(name, value)
        if self.command == "HEAD":
            length = next((int(value) for name, value in reply.headers if name.lower() == "content-length"), 0)
        self.send_header("Content-Length", str(len(reply.body) if length is None else length))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)


class Service(ThreadingHTTPServer):
    """A mock that gives each request to `respond`. Use it in a `with`."""

    request_queue_size = 256

    def __init__(self, respond: Callable[[Request], Reply] = lambda _: Reply(404)) -> None:
        super().__init__(("127.0.0.1", free_port()), _Handler)
        self.respond = respond
        self.requests: list[Request] = []
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()

    def __enter__(self) -> Any:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, handler: _Handler, request: Request) -> None:
        handler.send(self.respond(request))


class StoreProxy(Service):
    """`fault` chooses for each request: None, a name in REFUSALS or BREAKS, a reply, or a function to edit one."""

    def __init__(self, store: Store, delay: float = 0) -> None:
        super().__init__()
        self.store, self.delay = store, delay
        self.fault: Callable[[Request], Action] = lambda _: None

    @property
    def environment(self) -> dict[str, str]:
        return {**self.store.environment, "AWS_ENDPOINT_URL": self.endpoint}

    @property
    def received(self) -> int:
        return sum(request.received for request in self.requests)

    def fail_next(self, *actions: Action, when: Callable[[Request], object] = lambda _: True) -> list[Action]:
        """Gives the next requests that match one action each. Returns the list of those that are left."""
        left, lock = list(actions), threading.Lock()

        def choose(request: Request) -> Action:
            with lock:
                return left.pop(0) if left and when(request) else None

        self.fault = choose
        return left

    def answer(self, handler: _Handler, request: Request) -> None:
        time.sleep(self.delay)
        action = self.fault(request)
        action = REFUSALS.get(action, action) if isinstance(action, str) else action
        reply = action if isinstance(action, Reply) else self._forward(handler, request)
        reply = action(reply) if callable(action) else reply
        request.received = len(reply.body)
        if not isinstance(action, str):
            return handler.send(reply)
        assert action in BREAKS
        handler.close_connection = True
        if action == "reset" or not reply.body:
            handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            handler.rfile.close()
            return handler.connection.close()
        half = Reply(reply.status, reply.body[:len(reply.body) // 2], reply.headers)
        handler.send(half, None if action == "short" else len(reply.body))
        if action == "stall":
            self.closing.wait(120)

    def _forward(self, handler: _Handler, request: Request) -> Reply:
        """The Host header goes on as it came, since it is signed."""
        upstream = handler.upstream = handler.upstream or http.client.HTTPConnection("127.0.0.1", self.store.port)
        upstream.putrequest(request.method, request.path, skip_host=True, skip_accept_encoding=True)
        for name, value in request.headers.items():
            if name.lower() != "expect":
                upstream.putheader(name, value)
        upstream.endheaders(request.body)
        reply = upstream.getresponse()
        return Reply(reply.status, reply.read(), tuple(reply.getheaders()))
