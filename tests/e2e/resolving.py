"""Starts a server beside a name server that knows `NAME`, and prints where it listens.

Run it in a network namespace of its own, where port 53 is free.
"""

import fcntl
import socket
import struct
import subprocess
import sys
import threading

NAME = "bulkhead.test"
ADDRESS = "127.0.0.7"

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
TYPE_A = b"\0\1"


def answer_queries(server):
    wanted = b"".join(bytes([len(label)]) + label.encode() for label in NAME.split(".")) + b"\0"
    while True:
        query, client = server.recvfrom(512)
        question = query[12 : query.index(0, 12) + 5]
        found = question.startswith(wanted + TYPE_A)
        record = struct.pack("!3HIH4s", 0xC00C, 1, 1, 60, 4, socket.inet_aton(ADDRESS)) if found else b""
        server.sendto(query[:2] + struct.pack("!5H", 0x8180, 1, found, 0, 0) + question + record, client)


def main(command):
    names = socket.socket(type=socket.SOCK_DGRAM)
    fcntl.ioctl(names, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    names.bind(("127.0.0.1", 53))
    threading.Thread(target=answer_queries, args=[names], daemon=True).start()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        print(next(line for line in process.stderr if "listening" in line))
        process.kill()


if __name__ == "__main__":
    main(sys.argv[1:])
