"""The server's HTTP, as a plain ASGI application: bodies, origins, routes and statuses."""

import json
import re
import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from policy_lab.serve.protocol import Decider, UnknownModelError
from structured_policy import MAX_REQUEST_BYTES, Policy, PolicyError, RequestError, shown

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Headers = list[tuple[bytes, bytes]]

_LOCAL_HOST = rb"(localhost|[a-z0-9.-]+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])(:\d+)?"
_is_local_host = re.compile(_LOCAL_HOST, re.IGNORECASE).fullmatch
_is_local_origin = re.compile(rb"https?://" + _LOCAL_HOST, re.IGNORECASE).fullmatch
# The browser game shows any error with these words as a missing model, and errors quote the request.
_RESERVED_WORDS = re.compile(r"(p)(?=ull)|(n)(?=ot found)", re.IGNORECASE)
_DRAINED_BYTES = 16 * MAX_REQUEST_BYTES


class _TooLargeError(RequestError):
    def __init__(self) -> None:
        super().__init__("the request is past the limit of 1 MB")


async def _read_body(receive: Receive, encoding: bytes) -> bytes:
    # An oversized body is read on for a while: a client that is still sending would not see the refusal.
    parts = []
    size = 0
    more = True
    while more and size <= _DRAINED_BYTES:
        message = await receive()
        part = message.get("body", b"")
        more = message.get("more_body", False)
        size += len(part)
        if size <= MAX_REQUEST_BYTES:
            parts.append(part)
    if size > MAX_REQUEST_BYTES:
        raise _TooLargeError
    if encoding in (b"", b"identity"):
        return b"".join(parts)
    if encoding != b"zstd":
        raise RequestError(f"Content-Encoding {shown(encoding.decode('latin-1'))} is not supported; use zstd or none")
    decompressor = zstd.ZstdDecompressor()
    try:
        body = decompressor.decompress(b"".join(parts), MAX_REQUEST_BYTES + 1)
    except zstd.ZstdError:
        body = b""
    if len(body) > MAX_REQUEST_BYTES:
        raise _TooLargeError
    if not decompressor.eof or decompressor.unused_data:
        raise RequestError("the body is not one whole zstd frame")
    return body


class Application:
    """`loopback` refuses other Host names, by which a foreign page could otherwise reach a local server."""

    def __init__(self, models: Mapping[str, Policy], origins: Iterable[str] = (), *, loopback: bool = True) -> None:
        self._decider = Decider(models)
        self._loopback = loopback
        self._origins = {origin.lower().rstrip("/").encode() for origin in origins}
        self._hosts = {origin.rpartition(b"//")[2] for origin in self._origins}
        self._listings = {"/api/tags": self._decider.tags(), "/v1/models": self._decider.catalogue()}
        for name, policy in models.items():  # so that the first real answer is not the slow one
            body = {"model": name, **policy.schema.example(), "questions": {"warm-up": {}}}
            self._decider.decide(json.dumps(body).encode())

    def _cors_headers(self, headers: Mapping[bytes, bytes], preflight: bool) -> Headers:
        host = headers.get(b"host", b"localhost")
        origin = headers.get(b"origin")
        if self._loopback and not _is_local_host(host) and not self._hosts & {b"*", host.lower()}:
            raise RequestError("this server answers only as localhost; start it with --host or --allow-origin")
        if origin is None:
            return []
        if not (_is_local_origin(origin) or self._origins & {b"*", origin.lower()}):
            raise RequestError("pages from this origin may not call; start the server with --allow-origin")
        cors = [(b"access-control-allow-origin", origin), (b"vary", b"Origin")]
        if preflight:
            cors += [
                (b"access-control-allow-methods", b"GET, POST, OPTIONS"),
                (b"access-control-allow-headers", headers.get(b"access-control-request-headers", b"content-type")),
                (b"access-control-allow-private-network", b"true"),
                (b"access-control-max-age", b"86400"),
            ]
        return cors

    async def _route(self, method: str, path: str, headers: Mapping[bytes, bytes], receive: Receive) -> tuple[int, Any]:
        if method == "POST" and path == "/v1/systemone":
            return 200, self._decider.decide(await _read_body(receive, headers.get(b"content-encoding", b"").lower()))
        if method in ("GET", "HEAD") and path in self._listings:
            return 200, self._listings[path]
        if method == "OPTIONS":
            return 204, None
        return 404, {"error": "no such endpoint; there are POST /v1/systemone, GET /api/tags and GET /v1/models"}

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        reply_headers = []
        try:
            reply_headers = self._cors_headers(headers, scope["method"] == "OPTIONS")
            status, reply = await self._route(scope["method"], scope["path"].rstrip("/"), headers, receive)
        except UnknownModelError as error:
            status = 404
            reply = {"error": str(error)}
        except PolicyError as error:
            message = _RESERVED_WORDS.sub("\\g<0>\N{WORD JOINER}", str(error)[:1000])
            status = 413 if isinstance(error, _TooLargeError) else 400
            reply = {"error": message}
        body = b"" if reply is None else json.dumps(reply).encode()
        if body:
            reply_headers += [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": reply_headers})
        await send({"type": "http.response.body", "body": body})
