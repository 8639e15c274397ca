"""Reads a server's metrics and probes."""

import http.client
import re
import time

from tests.e2e.waiting import PATIENCE_SECONDS


def get(server, path):
    """The status and the body."""
    connection = http.client.HTTPConnection(server.metrics_address, timeout=PATIENCE_SECONDS)
    connection.request("GET", path)
    response = connection.getresponse()
    return response.status, response.read().decode()


def scrape(server):
    """Each series as its name, its labels and its value."""
    lines = re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", get(server, "/metrics")[1], re.MULTILINE)
    return [
        (name, dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
        for name, labels, value in lines
    ]


def total(server, name, **labels):
    """The sum of a metric's series that have these labels."""
    return sum(
        value for found, has, value in scrape(server) if found == name and has.items() >= labels.items()
    )


def wait_for_total(server, expected, name, **labels):
    """A scrape may get the page of a moment ago."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := total(server, name, **labels)) != expected:
        assert time.monotonic() < deadline, f"{name}{labels} is {found}, not {expected}"
        time.sleep(0.02)


def of_tenant(namespace, sent):
    sent.observed.composite.resource.get_or_create_struct("metadata")["namespace"] = namespace
    return sent
