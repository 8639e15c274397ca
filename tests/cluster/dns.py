"""Answers for the names of headless Services, from their EndpointSlices and with no cache."""

import socket
import struct
import threading

from tests.cluster.api import Api
from tests.cluster.network import NODE_ADDRESS

HEADER_BYTES = 12
TYPE_A = 1
CLASS_IN = 1
# A response, which is authoritative, with recursion desired and available.
ANSWERED = 0x8580
NO_SUCH_NAME = ANSWERED | 3
# A compressed name that points at the question's.
THE_NAME_ASKED = 0xC000 | HEADER_BYTES


def serve_dns(api: Api) -> None:
    server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    server.bind((NODE_ADDRESS, 53))

    def serve() -> None:
        while True:
            query, client = server.recvfrom(4096)
            server.sendto(answer(api, query), client)

    threading.Thread(target=serve, daemon=True).start()


def answer(api: Api, query: bytes) -> bytes:
    labels = []
    offset = HEADER_BYTES
    while length := query[offset]:
        labels.append(query[offset + 1 : offset + 1 + length].decode())
        offset += 1 + length
    (record_type,) = struct.unpack_from("!H", query, offset + 1)
    question = query[HEADER_BYTES : offset + 5]

    addresses = ready_addresses(api, labels)
    flags = ANSWERED if addresses else NO_SUCH_NAME
    record_head = struct.pack("!HHHIH", THE_NAME_ASKED, TYPE_A, CLASS_IN, 0, 4)
    records = [record_head + socket.inet_aton(address) for address in addresses if record_type == TYPE_A]
    return query[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0) + question + b"".join(records)


def ready_addresses(api: Api, labels: list[str]) -> list[str]:
    if labels[2:] not in ([], ["svc"], ["svc", "cluster", "local"]) or len(labels) < 2:
        return []
    service, namespace = labels[:2]
    path = f"/apis/discovery.k8s.io/v1/namespaces/{namespace}/endpointslices"
    return [
        endpoint["addresses"][0]
        for endpoint_slice in api.items(f"{path}?labelSelector=kubernetes.io/service-name={service}")
        for endpoint in endpoint_slice["endpoints"] or []
        if endpoint["conditions"]["ready"]
    ]
