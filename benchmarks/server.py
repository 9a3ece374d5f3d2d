"""Times the decision server beside FastAPI with torch, on loopback: python benchmarks/server.py [SECONDS]"""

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
from measure import ROOT, played_requests

from policy_lab.outputs import text_table

CLIENTS = 64
SERVERS = {
    "ours": "-m policy_lab serve --port",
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
    times, end = [], time.perf_counter() + seconds
    for message in cycle(messages):
        if (began := time.perf_counter()) > end:
            break
        writer.write(message)
        head = await reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200") or not (length := re.search(rb"content-length: (\d+)", head)):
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


def main(seconds: float) -> None:
    head = b"POST /v1/systemone HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    messages = [head % len(body) + body for body in (json.dumps(each).encode() for each in played_requests(2000))]
    rows = []
    for name, command in SERVERS.items():
        with running(command) as (port, pid):
            times = asyncio.run(client(port, messages, 2))
            asyncio.run(crowd(port, messages, 1))
            before = megabytes(pid)
            rate = asyncio.run(crowd(port, messages, seconds if name == "ours" else min(seconds, 5)))
            rows.append([name, times[0], *np.percentile(times, [50, 99]).tolist(), rate, before, megabytes(pid)])
    print(
        text_table(
            ("server", "first ms", "p50 ms", "p99 ms", f"a second, {CLIENTS} clients", "MB before", "MB after"), rows
        )
    )


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 60)
