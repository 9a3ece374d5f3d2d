"""Deadlines for clients. uvicorn waits for ever for the rest of a request, and each waiting client holds a socket."""

import asyncio
import json
import sys
from contextlib import suppress
from time import monotonic

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

REQUEST_SECONDS = 10.0  # from connecting, or from a request's first byte, to its last
IDLE_SECONDS = 75  # between requests


def allow_many_connections() -> None:
    """Many systems start a process with room for only 256 or 1,024 sockets, and let it ask for more."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        if 0 <= soft < wanted:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _timeout_reply() -> bytes:
    body = json.dumps({"error": f"the request did not arrive within {REQUEST_SECONDS:g} seconds"}).encode()
    head = b"HTTP/1.1 408 Request Timeout\r\ncontent-type: application/json\r\nconnection: close\r\n"
    return head + b"content-length: %d\r\n\r\n%b" % (len(body), body)


class TimedConnection(HttpToolsProtocol):
    """It looks at the clock ten times in each deadline, which costs less than a timer for each request."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._is_mid_request = False
        self._drop_at = monotonic() + REQUEST_SECONDS
        self._check_deadline()

    def connection_lost(self, error: Exception | None) -> None:
        self._next_check.cancel()
        super().connection_lost(error)

    def _begin_request(self) -> None:
        if not self._is_mid_request:
            self._is_mid_request = True
            self._drop_at = monotonic() + REQUEST_SECONDS

    def data_received(self, data: bytes | memoryview) -> None:
        self._begin_request()  # blank lines before a request count too
        super().data_received(data)

    def on_message_begin(self) -> None:
        self._begin_request()
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._is_mid_request = False
        self._drop_at = monotonic() + IDLE_SECONDS
        super().on_message_complete()

    def _check_deadline(self) -> None:
        if monotonic() < self._drop_at:
            self._next_check = self.loop.call_later(REQUEST_SECONDS / 10, self._check_deadline)
            return
        if self._is_mid_request and not self.transport.is_closing():
            self.transport.write(_timeout_reply())
        if self.transport.get_write_buffer_size():
            self.transport.abort()  # closing would wait for a client that does not read
        else:
            self.transport.close()
