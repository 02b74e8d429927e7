"""PostgreSQL's protocol, message by message, for what no driver would send."""
import socket
import struct

from .session import HANG_SECONDS

Message = tuple[str, bytes]


def frame(kind: str, body: bytes = b"") -> bytes:
    return kind.encode() + struct.pack("!I", len(body) + 4) + body


def string(text: str) -> bytes:
    return text.encode() + b"\0"


def counted(code: str, numbers: tuple[int, ...]) -> bytes:
    return struct.pack(f"!H{len(numbers)}{code}", len(numbers), *numbers)


def startup(version: int = 3 << 16, **parameters: str) -> bytes:
    pairs = b"".join(string(name) + string(value) for name, value in parameters.items())
    return frame("", struct.pack("!I", version) + pairs + b"\0")


def query(sql: str) -> bytes:
    return frame("Q", string(sql))


def parse(sql: str, name: str = "", types: tuple[int, ...] = ()) -> bytes:
    return frame("P", string(name) + string(sql) + counted("I", types))


def bind(*values: bytes, statement: str = "", portal: str = "", binary: bool = False,
         results: tuple[int, ...] = ()) -> bytes:
    data = struct.pack("!H", len(values)) + b"".join(struct.pack("!I", len(value)) + value for value in values)
    return frame("B", string(portal) + string(statement) + counted("H", (binary,)) + data + counted("H", results))


def describe(kind: str, name: str = "") -> bytes:
    return frame("D", kind.encode() + string(name))


def execute(portal: str = "", limit: int = 0) -> bytes:
    return frame("E", string(portal) + struct.pack("!I", limit))


SYNC = frame("S")


def kinds(messages: list[Message]) -> str:
    return "".join(kind for kind, _ in messages)


def sqlstates(messages: list[Message]) -> list[str]:
    fields = (field for kind, body in messages if kind == "E" for field in body.split(b"\0"))
    return [field[1:].decode() for field in fields if field.startswith(b"C")]


class Wire:
    """A connection to a port on loopback, logged in unless `login` is false."""

    def __init__(self, port: int, login: bool = True, user: str = "test") -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=HANG_SECONDS)
        self.reader = self.socket.makefile("rb")
        self.greeting = self.ask(startup(user=user)) if login else []

    def __enter__(self) -> "Wire":
        return self

    def __exit__(self, *exception: object) -> None:
        self.reader.close()
        self.socket.close()

    def ask(self, *messages: bytes, until: str = "Z") -> list[Message]:
        """Sends, and reads up to a message of one of the kinds `until`, or until the server hangs up."""
        self.socket.sendall(b"".join(messages))
        answers: list[Message] = []
        while (not answers or answers[-1][0] not in until) and (header := self.reader.read(5)):
            kind, length = struct.unpack("!cI", header)
            answers.append((kind.decode(), self.reader.read(length - 4)))
        return answers
