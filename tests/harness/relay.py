"""A TCP relay on loopback, to stand between two processes and break their connections."""
import contextlib
import socket
import threading

from .process import free_port


class Relay:
    """Use it in a `with`. While `blocked`, it accepts connections and passes nothing on, as a partition would."""

    def __init__(self, target: int) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.blocked = False
        self._target = target
        self._server = socket.create_server(("127.0.0.1", self.port))
        self._sockets: set[socket.socket] = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> "Relay":
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
        self.cut()

    def cut(self) -> None:
        """Drops every open connection. New ones are welcome."""
        self._hang_up(*self._sockets)

    def _hang_up(self, *ends: socket.socket) -> None:
        for end in ends:
            self._sockets.discard(end)
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=self._server.accept()[:1], daemon=True).start()

    def _join(self, near: socket.socket) -> None:
        with near, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._target)) as far:
            self._sockets.update((near, far))
            backward = threading.Thread(target=self._pass, args=(far, near), daemon=True)
            backward.start()
            self._pass(near, far)
            backward.join()

    def _pass(self, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            intact = True  # a stream that has lost bytes must never deliver later ones
            while block := source.recv(1 << 18):
                if intact := intact and not self.blocked:
                    sink.sendall(block)
        self._hang_up(source, sink)
