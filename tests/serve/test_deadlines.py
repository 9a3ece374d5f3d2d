"""Clients that stall, against a server of our own whose deadline is half a second."""

import json
import select
import socket
import subprocess
import sys

import pytest
from helpers import ROOT, call

SERVER = """
import policy_lab.serve.connections
policy_lab.serve.connections.REQUEST_SECONDS = 0.5
policy_lab.serve.serve(port=0)
"""
BODY = json.dumps(call()).encode()
REQUEST = b"POST /v1/systemone HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(BODY), BODY)


@pytest.fixture(scope="module")
def connect():
    with subprocess.Popen([sys.executable, "-c", SERVER], cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        port = int(process.stderr.readline().rpartition(":")[2])
        yield lambda: socket.create_connection(("127.0.0.1", port), timeout=20)
        process.terminate()
        assert "Traceback" not in process.stderr.read()


def test_stalled_clients_are_dropped_and_an_idle_one_is_not(connect):
    sent = {
        b"": [],
        b"\r\n": [408],
        REQUEST[:20]: [408],
        REQUEST[:-9]: [408],
        REQUEST + REQUEST[:-9]: [200, 408],
    }
    with connect() as idle:
        idle.sendall(REQUEST)
        clients = {part: connect() for part in sent}
        for part, client in clients.items():
            client.sendall(part)
        for part, client in clients.items():
            with client, client.makefile("rb") as replies:
                assert [int(reply[:3]) for reply in replies.read().split(b"HTTP/1.1 ")[1:]] == sent[part]
        idle.sendall(REQUEST.replace(b"Host:", b"Connection: close\r\nHost:"))
        with idle.makefile("rb") as replies:
            assert replies.read().count(b"HTTP/1.1 200") == 2


def test_a_trickle_does_not_put_the_deadline_off(connect):
    with connect() as client:
        for byte in REQUEST:
            if select.select([client], [], [], 0.05)[0]:
                break
            client.sendall(bytes([byte]))
        assert client.recv(12) == b"HTTP/1.1 408"
