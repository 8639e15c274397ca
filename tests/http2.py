"""Calls RunFunction in bare HTTP/2 frames: far cheaper than grpcio, and free to send or read slowly."""

import socket
from collections import deque
from typing import NamedTuple, Self

from tests.server import PATIENCE_SECONDS

# From RFC 9113: types of frame, flags, a setting, and sizes.
DATA, HEADERS, RST_STREAM, SETTINGS, PING, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
ACK, END_STREAM, END_HEADERS = 1, 1, 4
INITIAL_WINDOW_SIZE = 4
FRAME_HEAD_BYTES = 9
DEFAULT_FRAME_BYTES = 1 << 14
DEFAULT_WINDOW = (1 << 16) - 1
WIDE_WINDOW = 1 << 30
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

PATH = b"/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"
# In HPACK: POST, http, and the path.
CALL_FIELDS = b"\x83\x86\x04" + bytes([len(PATH)]) + PATH
# Before each gRPC message: whether it is compressed, and its length.
PREFIX_BYTES = 5


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


def field(name: bytes, value: bytes) -> bytes:
    """In HPACK, as a literal that no table keeps."""
    return b"\0" + bytes([len(name)]) + name + bytes([len(value)]) + value


class Ended(NamedTuple):
    stream: int
    # Empty if the call got an error in place of a response.
    response: bytes


class Connection:
    """One connection to a server. Unless it `reads`, it gives responses no window, so they stay unsent.

    It minds only the connection's window: the server's window for a stream fits any request.
    """

    def __init__(self, address: str, reads: bool = True) -> None:
        host, port = address.split(":")
        self._socket = socket.create_connection((host, int(port)), PATIENCE_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = self._socket.makefile("rb")
        self._window = DEFAULT_WINDOW
        self._unacknowledged = 0
        self._next_stream = 1
        self._bodies: dict[int, bytes] = {}
        self._ended: deque[Ended] = deque()
        # The calls whose response has begun.
        self.answered: set[int] = set()
        setting = INITIAL_WINDOW_SIZE.to_bytes(2) + (WIDE_WINDOW if reads else 0).to_bytes(4)
        widen = frame(WINDOW_UPDATE, 0, 0, WIDE_WINDOW.to_bytes(4))
        self._socket.sendall(PREFACE + frame(SETTINGS, 0, 0, setting) + widen)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()
        self._socket.close()

    def call(self, request: bytes, withheld: int = 0, fields: bytes = b"") -> int:
        """Sends a request but for its last `withheld` bytes, and gives its stream."""
        stream = self._next_stream
        self._next_stream += 2
        self._bodies[stream] = b""
        body = len(request).to_bytes(PREFIX_BYTES) + request[: len(request) - withheld]
        head = frame(HEADERS, END_HEADERS, stream, CALL_FIELDS + fields)
        for start in range(0, len(body), DEFAULT_FRAME_BYTES):
            part = body[start : start + DEFAULT_FRAME_BYTES]
            while self._window < len(part):
                self.read_frame()
            if stream not in self._bodies:
                break
            self._window -= len(part)
            is_last = start + len(part) == len(body) and not withheld
            self._socket.sendall(head + frame(DATA, END_STREAM if is_last else 0, stream, part))
            head = b""
        return stream

    def next_ended(self) -> Ended:
        while not self._ended:
            self.read_frame()
        return self._ended.popleft()

    def read_frame(self) -> None:
        """Raises ConnectionError once the server has closed the connection."""
        head = self._reader.read(FRAME_HEAD_BYTES)
        if len(head) < FRAME_HEAD_BYTES:
            raise ConnectionError("the server closed the connection")
        kind = head[3]
        flags = head[4]
        stream = int.from_bytes(head[5:])
        payload = self._reader.read(int.from_bytes(head[:3]))
        if kind == DATA:
            self._bodies[stream] += payload
            self._acknowledge(len(payload))
        elif kind == HEADERS and not flags & END_STREAM:
            self.answered.add(stream)
        elif kind in (HEADERS, RST_STREAM) and stream in self._bodies:
            self.answered.discard(stream)
            self._ended.append(Ended(stream, self._bodies.pop(stream)[PREFIX_BYTES:]))
        elif kind == WINDOW_UPDATE and stream == 0:
            self._window += int.from_bytes(payload)
        elif kind == SETTINGS and not flags & ACK:
            self._socket.sendall(frame(SETTINGS, ACK, 0))

    def _acknowledge(self, received: int) -> None:
        self._unacknowledged += received
        if self._unacknowledged > WIDE_WINDOW // 2:
            self._socket.sendall(frame(WINDOW_UPDATE, 0, 0, self._unacknowledged.to_bytes(4)))
            self._unacknowledged = 0
