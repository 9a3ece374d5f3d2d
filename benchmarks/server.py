"""Times the decision server beside FastAPI with torch, on loopback."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np
from measure import ROOT, Row, played_requests

CLIENTS = 64
SERVERS = {
    "ours": "-m policy_lab serve --port",
    "compiled": "-m policy_lab serve --compiled --port",
    "FastAPI, torch": "-m uvicorn torch_peer:fastapi_app --factory --app-dir benchmarks --log-level error --port",
}


@contextmanager
def running(command: str) -> Iterator[tuple[int, int]]:
    """The port and process id of a server that accepts connections."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [sys.executable, *command.split(), str(port)]
    with subprocess.Popen(arguments, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(ROOT)}) as process:
        try:
            time.sleep(4)
            yield port, process.pid
        finally:
            process.terminate()


async def client(port: int, messages: list[bytes], seconds: float) -> list[float]:
    """Each answer's milliseconds on one keep-alive connection. Any error stops the benchmark."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    times = []
    end = time.perf_counter() + seconds
    for message in cycle(messages):
        began = time.perf_counter()
        if began > end:
            break
        writer.write(message)
        head = await reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"content-length: (\d+)", head)
        if not head.startswith(b"HTTP/1.1 200") or not length:
            raise RuntimeError(head)
        await reader.readexactly(int(length[1]))
        times.append((time.perf_counter() - began) * 1000)
    writer.close()
    return times


async def crowd(port: int, messages: list[bytes], seconds: float) -> float:
    answered = await asyncio.gather(*(client(port, messages, seconds) for _ in range(CLIENTS)))
    return sum(map(len, answered)) / seconds


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def compare() -> Iterator[Row]:
    head = b"POST /v1/systemone HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    messages = [head % len(body) + body for body in (json.dumps(each).encode() for each in played_requests(2000))]
    measured = []
    for command in SERVERS.values():
        with running(command) as (port, pid):
            times = asyncio.run(client(port, messages, 2))
            rate = max(asyncio.run(crowd(port, messages, 3)) for _ in range(3))
            measured.append([*(np.percentile(times, [50, 99]) * 1000).tolist(), 1e6 / rate, megabytes(pid)])
    works = ("an answer, p50", "an answer, p99", f"time a request, {CLIENTS} clients", "memory after that")
    for work, ours, compiled, theirs, unit in zip(works, *measured, ("µs", "µs", "µs", "MB"), strict=True):
        yield Row(work, ours, "FastAPI, torch", theirs, unit)
        yield Row("the same, with --compiled", compiled, "FastAPI, torch", theirs, unit)
