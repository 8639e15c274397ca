"""Ports for servers that must be told one, while other tests take ports of their own."""

import socket


def reserve_port() -> socket.socket:
    """A socket that keeps a free loopback port from being given to anyone else, until it is closed.

    It does not listen, so a server that sets SO_REUSEADDR, as Go's do, can still bind the port by its
    number, and a connection is refused while that server is down.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation
